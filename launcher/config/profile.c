#include "launcher/config/profile.h"

#include "launcher/config/ini.h"

#include <sys/stat.h>

/* An .ini file that the build embeds in the program. */
struct embedded_file {
    const char *name;
    const char *text;
};

static const struct embedded_file DEFAULTS[] = {
#include "defaults.inc"
};

static const struct embedded_file PROFILES[] = {
#include "profiles.inc"
};

void profile_add_defaults(struct settings *settings)
{
    struct error error;
    if (!ini_add_text(settings, reader_of(DEFAULTS[0].text), LAYER_DEFAULT, "default", &error))
        error_fatal("%s", error.text);
}

bool profile_is_built_in(const struct setting *line)
{
    return line->layer == LAYER_PROFILE && *line->source != '/';
}

static bool refuse_name(const char *name, const char *path, struct error *error)
{
    AUTO_BUFFER struct buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(PROFILES); i++)
        buffer_format(&names, "%s, ", PROFILES[i].name);
    return error_set(error, "there is no profile '%s'.\nChoose from %.*sand none, or write %s",
                     name, (int)names.length, names.memory, path);
}

/*
 * A profile's `args` are only for its own program: `--profile claude -- bash` is a way to look
 * around the sandbox, and bash would reject Claude's arguments.
 */
static bool add_built_in(struct settings *settings, size_t index, const char *program,
                         struct error *error)
{
    AUTO_FREE char *source = memory_format("profile %s", PROFILES[index].name);
    settings->skips_profile_args = program && strcmp(program, PROFILES[index].name) != 0;
    return ini_add_text(settings, reader_of(PROFILES[index].text), LAYER_PROFILE, source, error);
}

bool profile_add(struct settings *settings, const struct xdg_dirs *xdg, const char *command,
                 struct error *error)
{
    const struct setting *chosen = settings_last(settings, KEY_PROFILE);
    const char *program = command ? basename(command) : NULL;
    const char *name = chosen ? chosen->value : program;
    if (!name || strcmp(name, "none") == 0)
        return true;
    if (strchr(name, '/') || *name == '.') {
        if (chosen)
            return error_set(error, "'%s' is not the name of a profile", name);
        return true;
    }

    AUTO_FREE char *path = memory_format("%s/profiles/%s.ini", xdg->config, name);
    size_t index = 0;
    while (index < COUNT_OF(PROFILES) && strcmp(PROFILES[index].name, name) != 0)
        index++;
    struct stat status;
    const bool has_user_file = lstat(path, &status) == 0;
    if (!has_user_file && index == COUNT_OF(PROFILES)) {
        if (chosen)
            return refuse_name(name, path, error);
        return true;
    }
    if (!chosen)
        settings_add(settings, KEY_PROFILE, name, LAYER_DEFAULT, "the command's name", 0);
    settings_add(settings, KEY_SNAPSHOT, "on", LAYER_DEFAULT, "default with a profile", 0);
    if (!has_user_file)
        return add_built_in(settings, index, program, error);
    AUTO_BUFFER struct buffer text = {0};
    memory_strings_add(&settings->files, path);
    if (!ini_read(path, &text, error))
        return false;
    return ini_add_text(settings, buffer_bytes(&text), LAYER_PROFILE, path, error);
}
