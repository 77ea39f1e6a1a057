/* Files that a project or a command can supply: .sbx-net.ini, settings to import, git's config. */
#include "launcher/git/config.h"
#include "launcher/config/import.h"
#include "launcher/config/ini.h"
#include "launcher/config/load.h"
#include "launcher/git/config_table.h"
#include "launcher/git/harmless_keys.h"
#include "proxy/gate/upstream.h"
#include "tests/fuzz/fuzz.h"

/* The halves of the input stand for the host's config and the sandbox's copy. */
static void merge_git_configs(struct reader copy_text)
{
    struct reader host_text = {"", 0};
    reader_take(&copy_text, copy_text.length / 2, &host_text);
    json_auto_t *host = config_table_parse(host_text);
    json_auto_t *copy = config_table_parse(copy_text);
    if (!host || !copy)
        return;
    json_decref(harmless_keys_select(&(struct config_versions){host, copy, host}, "/nonexistent"));
    json_auto_t *changes = config_table_changes(host, copy);
    AUTO_BUFFER struct buffer edited = {0};
    config_table_edit(host_text, changes, &edited);
}

static void add_key_length(const char *key, const char *value, void *total)
{
    *(size_t *)total += strlen(key) + (value ? strlen(value) : 0);
}

static void check_import(struct reader input)
{
    json_t *file = json_loadb(input.data, input.length, 0, NULL);
    struct import import = {0};
    struct error error;
    if (file && import_convert(file, &import, &error)) {
        AUTO_BUFFER struct buffer text = {0};
        AUTO_SETTINGS struct settings settings = {0};
        const struct reader network = buffer_bytes(&import.network);
        const struct reader files = buffer_bytes(&import.filesystem);
        buffer_format(&text, "[network]\n%.*s[filesystem]\n%.*s", (int)network.length, network.data,
                      (int)files.length, files.data);
        REQUIRE(ini_add_text(&settings, buffer_bytes(&text), LAYER_PROJECT, "imported", &error));
    }
    import_free(&import);
    json_decref(file);
}

FUZZ(input)
{
    struct error error;
    char home[] = "/home/user";
    const struct config config = {.xdg.home = home, .project.workspace = home};
    if (!reader_contains(input, '\0'))
        config_try_project_file(&config, input, "/project/.sbx-net.ini", &error);
    AUTO_SETTINGS struct settings settings = {0};
    ini_add_text(&settings, input, LAYER_PROJECT, "file", &error);
    for (size_t i = 0; i < settings.count; i++)
        REQUIRE(!(settings.lines[i].key->traits & TRAIT_ACTS_OUTSIDE));
    check_import(input);

    AUTO_FREE char *text = memory_checked(strndup(input.data, input.length));
    struct upstream_route route;
    upstream_parse(text, text, &route, &error);
    upstream_free(&route);
    AUTO_CLOSE const int fd = fuzz_file(input);
    AUTO_FREE char *path = memory_format("/proc/self/fd/%d", fd);
    git_config_visit(path, add_key_length, &(size_t){0});
    merge_git_configs(input);
}
