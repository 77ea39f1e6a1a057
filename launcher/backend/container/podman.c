#include "launcher/backend/container/podman.h"

#include "launcher/backend/container/accounts.h"
#include "launcher/backend/container/arguments.h"
#include "launcher/backend/container/init_program.h"
#include "launcher/backend/container/launch.h"
#include "launcher/backend/staging.h"
#include "launcher/tools/tools.h"

#define LAUNCHER_NAME "launch"
#define LAUNCHER TOOLS_FOLDER "/" LAUNCHER_NAME

enum { MIN_MAJOR = 3, MIN_MINOR = 4 };

const struct engine PODMAN = {.name = "podman"};

bool podman_check(const struct grants *grants, struct error *error)
{
    return engine_check(&PODMAN, grants, error);
}

bool podman_describe(const struct grants *grants, struct error *text)
{
    AUTO_SUBPROCESS struct subprocess client = {0};
    if (!engine_find(&PODMAN, grants, &client, text))
        return false;
    AUTO_FREE char *line = engine_run(&client, (const char *[]){"--version", NULL});
    if (!line)
        return error_set(text, "`podman --version` failed");
    char *rest;
    const long major = strtol(line + strcspn(line, "0123456789"), &rest, 10);
    const long minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
    if (major < MIN_MAJOR || (major == MIN_MAJOR && minor < MIN_MINOR))
        return error_set(text, "%s is too old; sbx-net needs Podman %d.%d or later", line,
                         MIN_MAJOR, MIN_MINOR);
    error_format(text, "%s", line);
    return true;
}

static bool stage_launcher(const char *staging, struct error *error)
{
    AUTO_FREE char *files = path_join(staging, STAGING_FILES);
    if (!staging_write_public(files, LAUNCHER_NAME, init_program_bytes()))
        return error_set(error, "cannot write in %s: %m", files);
    return true;
}

static bool add_accounts(const struct sandbox_spec *spec, const struct container_mounts *mounts,
                         struct strings *words, struct error *error)
{
    if (!accounts_write(spec->staging, &spec->grants->config->xdg, false))
        return error_set(error, "cannot write in %s: %m", spec->staging);
    for (size_t i = 0; i < COUNT_OF(ACCOUNTS_FILES); i++) {
        const char *path = ACCOUNTS_FILES[i];
        if (!container_mounts_find_holder(mounts, path))
            memory_strings_format(words, "--volume=%s/%s:%s:ro,Z", spec->staging, basename(path),
                                  path);
    }
    return true;
}

bool podman_create_arguments(const struct sandbox_spec *spec, const struct container_mounts *mounts,
                             const char *name, struct strings *words, struct error *error)
{
    static const char *const ALWAYS[] = {
        "create",
        "--network=none",
        "--cap-drop=all",
        "--security-opt=no-new-privileges",
        "--pid=private",
        "--ipc=private",
        "--http-proxy=false",
        "--env-host=false",
        "--init",
        "--interactive",
        "--entrypoint=",
        "--log-driver=none",
        "--no-healthcheck",
        "--stop-timeout=0", /* Podman 3.4 has no `rm --time`. */
        "--image-volume=ignore",
    };
    for (size_t i = 0; i < COUNT_OF(ALWAYS); i++)
        memory_strings_add(words, ALWAYS[i]);
    if (geteuid() != 0)
        memory_strings_add(words, "--userns=keep-id");
    if (!arguments_add_create(&PODMAN, spec, mounts, name, words, error))
        return false;
    if (!add_accounts(spec, mounts, words, error))
        return false;
    if (!stage_launcher(spec->staging, error))
        return false;
    memory_strings_add(words, spec->grants->config->settings.image);
    memory_strings_add(words, LAUNCHER);
    memory_strings_add(words, LAUNCH_FIRST);
    for (char *const *word = spec->command; *word; word++)
        memory_strings_add(words, *word);
    return true;
}

void podman_exec_arguments(const struct sandbox_spec *spec, const struct exec_request *request,
                           const char *name, bool passes_terminal, struct strings *words)
{
    const char *folder = *request->folder ? request->folder : spec->folder;
    memory_strings_add(words, "exec");
    memory_strings_add(words, passes_terminal ? "--preserve-fds=1" : "--interactive");
    memory_strings_add(words, "--detach-keys=");
    memory_strings_format(words, "--workdir=%s", folder);
    memory_strings_format(words, "--env=PWD=%s", folder);
    if (*request->terminal_type)
        memory_strings_format(words, "--env=TERM=%s", request->terminal_type);
    memory_strings_add(words, name);
    memory_strings_add(words, LAUNCHER);
    memory_strings_add(words, passes_terminal ? LAUNCH_TERMINAL : LAUNCH_FURTHER);
    memory_strings_add_all(words, &request->command);
}
