#include "launcher/backend/container/engine.h"

#include <sys/prctl.h>
#include <sys/socket.h>

enum { MAX_OUTPUT = 4096 };

static bool refuse(const struct engine *engine, const struct setting *line, struct error *error)
{
    struct error cause;
    error_format(&cause, "--backend %s cannot honour this", engine->name);
    return settings_refuse(line, &cause, error);
}

/*
 * The keys that only the native back end supports all grant more access, so ignoring them is safe.
 * An option is refused, but a line in a file, which applies to many runs, only gets a warning.
 */
static bool check_keys(const struct engine *engine, const struct settings *settings,
                       struct error *error)
{
    AUTO_BUFFER struct buffer ignored = {0};
    for (enum key_id id = 0; id < KEY_COUNT; id++) {
        const struct option_spec *key = &KEYS[id];
        if (!(key->traits & TRAIT_NATIVE))
            continue;
        const struct setting *line = settings_last(settings, id);
        if (line && line->layer == LAYER_OPTION)
            return refuse(engine, line, error);
        if (line && line->layer != LAYER_DEFAULT)
            buffer_format(&ignored, " %s", key->name);
    }
    if (ignored.length > 0)
        error_report("--backend %s cannot honour these keys, so they are left out:%.*s",
                     engine->name, (int)ignored.length, ignored.memory);
    return true;
}

static bool check_root(const struct grants *grants, struct error *error)
{
    static const struct error CAUSE = {"a container's root folder is its image, and stays so"};
    GRANTS_EACH(grant, &grants->read) {
        if (!grant->line || strcmp(grant->path.text, "/") != 0)
            continue;
        if (!grants_refuse_or_warn(grant->line, &CAUSE, error))
            return false;
    }
    return true;
}

bool engine_check(const struct engine *engine, const struct grants *grants, struct error *error)
{
    const struct settings *settings = &grants->config->settings;
    if (!settings->image || *settings->image == '-')
        return error_set(error, "--backend %s needs the name of an image: --image IMAGE",
                         engine->name);
    if (settings->enforcement == ENFORCEMENT_WARN)
        return refuse(engine, settings_last(settings, KEY_ENFORCEMENT), error);
    if (!check_keys(engine, settings, error))
        return false;
    if (!check_root(grants, error))
        return false;
    AUTO_SUBPROCESS struct subprocess client = {0};
    return engine_find(engine, grants, &client, error);
}

struct backend_features engine_features(const struct settings *settings,
                                        const struct sandbox_features *available)
{
    (void)settings;
    (void)available;
    return (struct backend_features){
        .nested_userns = true,
        .read_scope = READ_SCOPE_RESTRICTED,
        .needs_staging = true,
        .limits_place = LIMITS_BY_ENGINE,
        .may_start_slowly = true,
    };
}

bool engine_find(const struct engine *engine, const struct grants *grants,
                 struct subprocess *client, struct error *error)
{
    if (subprocess_prepare(engine->name, engine->name, grants, client, error))
        return true;
    return error_set(error,
                     "--backend %s: there is no %s on your PATH. Install it, or leave out "
                     "--backend.",
                     engine->name, engine->name);
}

struct subprocess engine_command(const struct subprocess *client, const char *const *arguments)
{
    struct subprocess program = {.option = client->option,
                                 .search_path = memory_string(client->search_path)};
    memory_strings_add_all(&program.words, &client->words);
    while (*arguments)
        memory_strings_add(&program.words, *arguments++);
    return program;
}

char *engine_run(const struct subprocess *client, const char *const *arguments)
{
    AUTO_SUBPROCESS struct subprocess program = engine_command(client, arguments);
    AUTO_BUFFER struct buffer output = {0};
    if (!subprocess_collect(&program, MAX_OUTPUT, &output))
        return NULL;
    struct reader text = buffer_bytes(&output);
    const struct reader line = reader_item(&text, '\n');
    return memory_format("%.*s", (int)line.length, line.data);
}

void engine_detach(void)
{
    if (setsid() < 0)
        error_fatal("cannot start the container's driver: %m");
    prctl(PR_SET_NAME, "sbx-net driver");
}

/* The shim has to remove the container, so the shim is never killed. The shim blocks SIGTERM. */
void engine_stop(const struct sandbox *sandbox, enum stop_cause cause)
{
    if (cause == STOP_START_HANGS)
        killpg(sandbox->pid, SIGTERM); /* ends a client that the shim is waiting for */
    shutdown(sandbox->channel, SHUT_RDWR);
}
