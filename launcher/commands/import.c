/* `sbx-net import`: prints another sandbox's settings in the form of config.ini. */
#include "launcher/config/import.h"

#include "audit/record.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/shared.h"
#include "launcher/config/ini.h"
#include "launcher/util/expand.h"

#include <sys/stat.h>

static const struct usage USAGE = {
    "import",
    "Usage: sbx-net import [OPTIONS] FILE\n"
    "Prints srt's or Claude Code's sandbox settings in the form of config.ini, and lists on "
    "stderr\n"
    "what cannot be carried over.\n\n"
    "  sbx-net import ~/.srt-settings.json >>~/.config/sbx-net/config.ini\n"
    "  sbx-net import .claude/settings.json >.sbx-net.ini\n",
    false,
    COMMANDS_USAGE_STATUS,
};

static const char DIFFERENCES[] =
    "Here, the workspace is always writable, keys are hidden, and your allowlist applies\n"
    "as well. Until you have one, that is @default; an empty one allows nothing.";

static json_t *read_json(const char *path, struct error *error)
{
    AUTO_BUFFER struct buffer file = {0};
    if (!ini_read(path, &file, error))
        return NULL;
    struct reader text = buffer_bytes(&file);
    reader_skip(&text, "\xef\xbb\xbf");
    json_error_t json_error;
    json_t *value = json_loadb(text.data, text.length, JSON_REJECT_DUPLICATES, &json_error);
    if (!value)
        error_format(error, "%s:%d: %s", path, json_error.line, json_error.text);
    return value;
}

/* Returns whether the file is Claude Code's settings for the user, and not for one project. */
static bool is_user_wide(const char *path)
{
    const char *home = getenv("HOME");
    AUTO_FREE char *user_path =
        expand_start("${CLAUDE_CONFIG_DIR:-~/.claude}/settings.json", home ? home : "");
    struct stat given;
    struct stat user_wide;
    if (stat(path, &given) < 0)
        return false;
    if (stat(user_path, &user_wide) < 0)
        return false;
    return given.st_dev == user_wide.st_dev && given.st_ino == user_wide.st_ino;
}

static void print_import(const struct import *import, bool json)
{
    const struct reader network = buffer_bytes(&import->network);
    const struct reader files = buffer_bytes(&import->filesystem);
    AUTO_FREE char *text =
        memory_format("\n[network]\n%.*s\n[filesystem]\n%.*s", (int)network.length, network.data,
                      (int)files.length, files.data);
    if (json) {
        json_t *notes = json_array();
        for (size_t i = 0; i < import->notes.count; i++)
            json_array_append_new(notes, record_string(import->notes.items[i]));
        print_json(json_pack("{so so}", "config", record_string(text), "not_carried_over", notes));
        return;
    }
    fputs(text, stdout);
    fflush(stdout);
    for (size_t i = 0; i < import->notes.count; i++)
        error_report("not carried over: %s", import->notes.items[i]);
    error_report("%s", DIFFERENCES);
}

int commands_import(char *const *arguments)
{
    bool json = false;
    const struct option_group groups[] = {{"Output", SHARED_JSON_OPTION, .target = &json}, {0}};
    AUTO_STRINGS struct strings operands = options_parse(&USAGE, groups, arguments);
    if (operands.count != 1)
        options_fail(&USAGE, "name one file");
    struct error error;
    json_t *file = read_json(operands.items[0], &error);
    if (!file)
        return shared_fail(&error);
    struct import import = {.is_user_wide = is_user_wide(operands.items[0])};
    const bool converted = import_convert(file, &import, &error);
    if (converted)
        print_import(&import, json);
    else
        error_prefix(&error, "%s: ", operands.items[0]);
    import_free(&import);
    json_decref(file);
    if (!converted)
        return shared_fail(&error);
    return 0;
}
