#include "launcher/fs/agent_commands.h"

#include "common/text.h"

#include <fnmatch.h>
#include <jansson.h>

enum { MAX_SETTINGS_SIZE = 1024 * 1024, MAX_PATHS = 256 };

static void add_words(const char *home, const char *command, struct strings *out)
{
    static const char *const HOMES[] = {"~/", "$HOME/", "${HOME}/"};
    AUTO_FREE char *single_quoted = memory_replaced(command, "\"", "");
    AUTO_FREE char *words = memory_replaced(single_quoted, "'", "");
    for (char *rest = words; rest && out->count < MAX_PATHS;) {
        const char *word = strsep(&rest, " \t\n;|&");
        if (*word == '/')
            memory_strings_add(out, word);
        for (size_t i = 0; i < COUNT_OF(HOMES); i++) {
            if (!text_starts_with(word, HOMES[i]))
                continue;
            AUTO_FREE char *path = path_join(home, word + strlen(HOMES[i]));
            memory_strings_add(out, path);
        }
    }
}

/* Copilot calls a hook's command `bash`. The parser has limited the depth. */
static void add_commands(const char *home, json_t *parent, struct strings *out)
{
    for (size_t i = 0; i < json_array_size(parent); i++)
        add_commands(home, json_array_get(parent, i), out);
    const char *key;
    json_t *value;
    json_object_foreach(parent, key, value) {
        if (json_is_string(value) && (strcmp(key, "command") == 0 || strcmp(key, "bash") == 0))
            add_words(home, json_string_value(value), out);
        else
            add_commands(home, value, out);
    }
}

static bool is_settings(const struct copy_item *item)
{
    return strcmp(item->name, "settings.json") == 0 || strcmp(item->name, "hooks.json") == 0 ||
           fnmatch("hooks/*.json", item->name, FNM_PATHNAME) == 0;
}

static void add_file(const struct grants *grants, const char *file, struct strings *out)
{
    AUTO_BUFFER struct buffer bytes = {0};
    if (!path_read_file(file, MAX_SETTINGS_SIZE, &bytes))
        return;
    struct reader text = buffer_bytes(&bytes);
    reader_skip(&text, "\xef\xbb\xbf");
    json_auto_t *settings = json_loadb(text.data, text.length, 0, NULL);
    add_commands(grants->config->xdg.home, settings, out);
}

struct strings agent_commands_paths(const struct grants *grants)
{
    struct strings paths = {0};
    for (size_t i = 0; i < grants->copy_count; i++) {
        for (size_t j = 0; j < grants->copies[i].count; j++) {
            const struct copy_item *item = &grants->copies[i].items[j];
            if (is_settings(item) && !grants_writable_root(grants, item->source))
                add_file(grants, item->source, &paths);
        }
    }
    return paths;
}
