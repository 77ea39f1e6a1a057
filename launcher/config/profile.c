#include "launcher/config/profile.h"

#include "common/text.h"
#include "launcher/config/ini.h"
#include "launcher/config/wrappers.h"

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

/* Returns COUNT_OF(PROFILES) if there is none. */
static size_t find_built_in(const char *name)
{
    size_t index = 0;
    while (index < COUNT_OF(PROFILES) && strcmp(PROFILES[index].name, name) != 0)
        index++;
    return index;
}

static bool is_valid_name(const char *name)
{
    return !strchr(name, '/') && *name != '.';
}

static char *user_file(const struct xdg_dirs *xdg, const char *name)
{
    return memory_format("%s/profiles/%s.ini", xdg->config, name);
}

static bool has_profile(const struct xdg_dirs *xdg, const char *name)
{
    if (find_built_in(name) < COUNT_OF(PROFILES))
        return true;
    AUTO_FREE char *path = user_file(xdg, name);
    struct stat status;
    return is_valid_name(name) && lstat(path, &status) == 0;
}

/* Returns the outermost program that has a profile, or else the command's first word. */
static struct wrapped find_program(const struct xdg_dirs *xdg, const struct strings *command)
{
    const struct wrapped first = wrappers_first(command);
    for (struct wrapped outer = first, inner = first; wrappers_next(command, &inner);
         outer = inner) {
        if (has_profile(xdg, outer.name))
            return outer;
        if (has_profile(xdg, inner.name))
            return inner;
    }
    return first;
}

bool profile_add(struct settings *settings, const struct xdg_dirs *xdg,
                 const struct strings *command, struct error *error)
{
    const struct setting *chosen = settings_last(settings, KEY_PROFILE);
    const struct wrapped found = command ? find_program(xdg, command) : (struct wrapped){0};
    const char *program = command ? found.name : NULL;
    const char *name = chosen ? chosen->value : program;
    if (!name || strcmp(name, "none") == 0)
        return true;
    if (!is_valid_name(name)) {
        if (chosen)
            return error_set(error, "'%s' is not the name of a profile", name);
        return true;
    }

    settings->program_index = found.index;
    AUTO_FREE char *path = user_file(xdg, name);
    const size_t index = find_built_in(name);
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

/* Tells whether a profile's secrets or paths depend on the variable that NAME=VALUE sets. */
static bool uses_variable(const struct settings *settings, const char *assignment)
{
    const int length = (int)strcspn(assignment, "=");
    AUTO_FREE char *secret = memory_format("%.*s@", length, assignment);
    AUTO_FREE char *plain = memory_format("${%.*s}", length, assignment);
    AUTO_FREE char *with_default = memory_format("${%.*s:-", length, assignment);
    for (size_t i = 0; i < settings->count; i++) {
        const struct setting *line = &settings->lines[i];
        const char *text = line->written ? line->written : line->value;
        if (line->layer == LAYER_PROFILE &&
            (text_starts_with(text, secret) || strstr(text, plain) || strstr(text, with_default)))
            return true;
    }
    return false;
}

static void report_late_variables(const struct settings *settings, const struct strings *command)
{
    for (size_t i = 1; i < settings->program_index; i++) {
        const char *word = command->items[i];
        if (strchr(word, '=') && uses_variable(settings, word))
            error_report("profile %s does not see %.*s, which env sets inside the sandbox; set it "
                         "before sbx-net",
                         settings->profile, (int)strcspn(word, "="), word);
    }
}

void profile_report_unseen(const struct settings *settings, const struct strings *command)
{
    report_late_variables(settings, command);
    struct wrapped program = wrappers_first(command);
    while (wrappers_next(command, &program))
        continue;
    AUTO_STRINGS struct strings names = wrappers_guess(command, &program);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (find_built_in(name) == COUNT_OF(PROFILES))
            continue;
        if (!settings->profile) {
            error_report("%s gets no profile behind %s; start it directly, or add --profile %s",
                         name, program.name, name);
            return;
        }
        const struct setting *args = settings_last(settings, KEY_ARGS);
        if (strcmp(settings->profile, name) == 0 && args && args->is_skipped) {
            error_report("%s does not get its profile's arguments behind %s, so its own sandbox "
                         "stays on; see: sbx-net status --profile %s",
                         name, program.name, name);
            return;
        }
    }
}
