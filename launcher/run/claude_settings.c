#include "launcher/run/claude_settings.h"

#include "common/text.h"
#include "launcher/config/ini.h"
#include "launcher/fs/access.h"
#include "launcher/tools/tools.h"

#include <jansson.h>

#define OPTION "--settings"
#define MERGED_FILE TOOLS_FOLDER "/claude-settings.json"

static const char *find_profile_json(const struct settings *settings)
{
    SETTINGS_EACH(line, settings, KEY_ARGS) {
        const struct strings *words = &line->words;
        if (line->layer == LAYER_PROFILE && words->count == 2 &&
            strcmp(words->items[0], OPTION) == 0)
            return words->items[1];
    }
    return NULL;
}

/* Returns the word with the last option's value, or NULL. The value starts at `*offset`. */
static char **find_last_value(const struct strings *command, size_t start, size_t *offset)
{
    char **found = NULL;
    for (char **word = command->items + start; *word && strcmp(*word, "--") != 0; word++) {
        if (strcmp(*word, OPTION) == 0 && word[1]) {
            found = ++word;
            *offset = 0;
        } else if (text_starts_with(*word, OPTION "=")) {
            found = word;
            *offset = strlen(OPTION "=");
        }
    }
    return found;
}

static json_t *parse_object(struct reader text, struct error *error)
{
    reader_skip(&text, "\xef\xbb\xbf");
    if (reader_trimmed(text).length == 0)
        return json_object();
    json_t *value = json_loadb(text.data, text.length, 0, NULL);
    if (json_is_object(value))
        return value;
    json_decref(value);
    error_format(error, "it is not a JSON object");
    return NULL;
}

/* A rule such as Read(/a) starts at the settings file's folder, and Read(//a) at the root. */
static void anchor_rules(json_t *rules, const char *folder)
{
    static const char *const TOOLS[] = {"Read(/",         "Edit(/", "Write(/", "MultiEdit(/",
                                        "NotebookEdit(/", "Glob(/", "Grep(/"};
    AUTO_FREE char *escaped = path_pattern_escape(folder);
    for (size_t i = 0; i < json_array_size(rules); i++) {
        json_t *rule = json_array_get(rules, i);
        for (size_t j = 0; j < COUNT_OF(TOOLS) && json_is_string(rule); j++) {
            const char *text = json_string_value(rule);
            const size_t length = strlen(TOOLS[j]);
            if (!text_starts_with(text, TOOLS[j]) || text[length] == '/')
                continue;
            AUTO_FREE char *anchored = memory_format("%s%s/%s", TOOLS[j], escaped, text + length);
            json_string_set_nocheck(rule, anchored);
        }
    }
}

/* Reads only a file that the command could read itself. */
static json_t *load_file(const struct run *run, const char *name, struct error *error)
{
    const struct grants *grants = &run->config.grants;
    AUTO_PATH struct path file = {0};
    if (!grants_resolve_path(grants, OPTION, name, &file, error))
        return NULL;
    const bool is_hidden = access_of(grants, &run->sandbox.layout, &file).kind == ACCESS_HIDDEN;
    if (is_hidden || !run->sandbox.available.mounts || text_starts_with(file.text, "/proc/")) {
        error_format(error, "the file cannot be copied into the sandbox");
        return NULL;
    }
    AUTO_BUFFER struct buffer text = {0};
    if (!path_read_file(file.text, INI_MAX_SIZE, &text)) {
        error_format(error, "%s: %m", name);
        return NULL;
    }
    json_t *settings = parse_object(buffer_bytes(&text), error);
    json_t *permissions = json_object_get(settings, "permissions");
    path_go_up(file.text);
    const char *folder = strcmp(file.text, "/") == 0 ? "" : file.text;
    anchor_rules(json_object_get(permissions, "allow"), folder);
    anchor_rules(json_object_get(permissions, "ask"), folder);
    anchor_rules(json_object_get(permissions, "deny"), folder);
    return settings;
}

void claude_settings_merge(struct run *run)
{
    const struct settings *settings = &run->config.loaded.settings;
    if (!settings->profile || strcmp(settings->profile, "claude") != 0)
        return;
    const char *profile_json = find_profile_json(settings);
    const struct strings *command = &run->config.command;
    if (!profile_json || !memory_strings_have(command, profile_json))
        return;
    size_t offset = 0;
    char **word = find_last_value(command, settings->program_index + 1, &offset);
    if (!word || strcmp(*word, profile_json) == 0)
        return;
    json_auto_t *ours = json_loads(profile_json, 0, NULL);
    if (!json_is_object(ours))
        return;

    const char *value = *word + offset;
    const bool is_inline = value[strspn(value, " \t\r\n")] == '{';
    struct error error = {""};
    json_auto_t *merged =
        is_inline ? parse_object(reader_of(value), &error) : load_file(run, value, &error);
    json_object_update_recursive(merged, ours);
    AUTO_FREE char *text = json_dumps(merged, JSON_COMPACT);
    if (!text) {
        error_report("your " OPTION " replaces the profile's, which turns off Claude Code's own "
                     "sandbox: %s",
                     error.text);
        return;
    }
    if (!is_inline) {
        struct layout *layout = &run->sandbox.layout;
        const struct tool_context tools = {
            .grants = &run->config.grants, .plan = &layout->plan, .variables = &layout->variables};
        tools_put_file(&tools, MERGED_FILE, reader_of(text));
    }
    char *replacement = memory_format("%.*s%s", (int)offset, *word, is_inline ? text : MERGED_FILE);
    free(*word);
    *word = replacement;
}
