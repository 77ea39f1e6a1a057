/* `sbx-net enable` and `disable`: set `enforcement` in config.ini, and keep every other byte. */
#include "allowlist/file.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"
#include "launcher/config/admin.h"
#include "launcher/config/allowlist_file.h"
#include "launcher/config/ini.h"
#include "launcher/config/settings.h"
#include "launcher/util/path.h"

static const struct usage USAGES[] = {
    [ENFORCEMENT_REQUIRE] = {"enable",
                             "Usage: sbx-net enable [OPTIONS]\nSets enforcement = require in your "
                             "config.ini, so that runs are sandboxed again.\n",
                             false, COMMANDS_USAGE_STATUS},
    [ENFORCEMENT_OFF] = {"disable",
                         "Usage: sbx-net disable [OPTIONS]\nSets enforcement = off in your "
                         "config.ini, so that new runs have no sandbox at all.\n",
                         false, COMMANDS_USAGE_STATUS},
};

static const struct option_spec OPTIONS[] = {
    {"config", "FILE", options_text, 0, .help = "change this file instead of your config.ini"},
    {0},
};

struct change {
    const char *path;
    const char *value;
};

/* Copies a `key = value` line to `out`, with `value` in place of `old`. */
static void add_line_with_value(struct buffer *out, struct reader line, const char *old,
                                const char *value)
{
    size_t start = 0;
    while (line.data[start] != '=' && line.data[start] != ':')
        start++;
    const char *found = memmem(line.data + start, line.length - start, old, strlen(old));
    const size_t before = (size_t)(found - line.data);
    buffer_format(out, "%.*s%s", (int)before, line.data, value);
    buffer_add(out, found + strlen(old), line.length - before - strlen(old));
}

static bool set_key(struct reader text, struct buffer *out, void *context, struct error *error)
{
    const struct change *change = context;
    AUTO_SETTINGS struct settings present = {0};
    if (!ini_add_text(&present, text, LAYER_CONFIG, change->path, error))
        return false;
    const char *ending = file_line_ending(text);
    const struct setting *next = settings_next(&present, KEY_ENFORCEMENT, NULL);
    bool placed = next != NULL;
    bool ended = true;
    for (unsigned number = 1; text.length > 0; number++) {
        const struct reader line = file_next_line(&text);
        const struct reader whole = {line.data, (size_t)(text.data - line.data)};
        ended = whole.length > line.length;
        if (next && next->line == number) {
            add_line_with_value(out, whole, next->value, change->value);
            next = settings_next(&present, KEY_ENFORCEMENT, next);
        } else {
            buffer_add(out, whole.data, whole.length);
        }
        if (!placed && ended && reader_is(reader_trimmed(line), "[run]")) {
            buffer_format(out, "enforcement = %s%s", change->value, ending);
            placed = true;
        }
    }
    if (!placed)
        buffer_format(out, "%s[run]%senforcement = %s%s", ended ? "" : ending, ending,
                      change->value, ending);
    return true;
}

static int set_enforcement(enum enforcement mode, char *const *arguments)
{
    const char *config_path = NULL;
    const struct option_group groups[] = {{"Options", OPTIONS, .target = &config_path}, {0}};
    AUTO_STRINGS struct strings operands = options_parse(&USAGES[mode], groups, arguments);
    if (operands.count > 0)
        options_fail(&USAGES[mode], "it takes only options");

    struct error error;
    AUTO_XDG struct xdg_dirs xdg = {0};
    AUTO_SETTINGS struct settings wanted = {0};
    struct change change = {.value = settings_enforcement_name(mode)};
    settings_add(&wanted, KEY_ENFORCEMENT, change.value, LAYER_OPTION, "enforcement", 0);
    if (!xdg_find(&xdg, &error))
        return shared_fail(&error);
    if (!admin_add(&wanted, &error))
        return shared_fail(&error);
    AUTO_ALLOWLIST_FILE struct allowlist_file file = {
        config_path ? memory_string(config_path) : path_join(xdg.config, "config.ini"),
        memory_string(""), xdg.config};
    change.path = file.path;
    if (!allowlist_file_change(&file, ALLOWLIST_FILE_COMMAND_WAIT_MS, set_key, &change, &error))
        return shared_fail(&error);
    print_line("Set enforcement = %s in %s", change.value, file.path);
    if (mode == ENFORCEMENT_OFF)
        error_report("WARNING: new runs have NO SANDBOX until you run: sbx-net enable");
    return 0;
}

int commands_enable(char *const *arguments)
{
    return set_enforcement(ENFORCEMENT_REQUIRE, arguments);
}

int commands_disable(char *const *arguments)
{
    return set_enforcement(ENFORCEMENT_OFF, arguments);
}
