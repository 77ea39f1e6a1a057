/*
 * Shows package managers their hidden settings without the credentials. Without those settings they
 * would ask a public registry about private packages, and run scripts that the user has turned off.
 */
#include "launcher/tools/tools.h"

#include "common/text.h"
#include "launcher/config/secret_spec.h"
#include "launcher/fs/hidden_paths.h"
#include "launcher/tools/filter.h"

enum { MAX_SETTINGS = 256 * 1024 };

static filter_function *const FILTERS[HIDDEN_KIND_COUNT] = {
    [HIDDEN_NPMRC] = filter_npmrc, [HIDDEN_BUNDLER] = filter_bundler,
    [HIDDEN_YAML] = filter_yaml,   [HIDDEN_TOML] = filter_toml,
    [HIDDEN_XML] = filter_xml,     [HIDDEN_PROPERTIES] = filter_properties,
};

/* This is a syntax error in YAML, TOML and XML, so the tool stops and does not use its defaults. */
static const char UNREADABLE[] = "[sbx-net hides this file, as it cannot remove the credentials\n";

/* If pnpm cannot hard-link from its store, it makes a new store in the project and reinstalls. */
static const char *pnpm_store(const struct grants *grants)
{
    const char *store = NULL;
    GRANTS_EACH(grant, &grants->volumes) {
        if (text_ends_with(grant->line->value, "pnpm/store"))
            store = grant->line->value;
    }
    return store;
}

static void report_hidden(const char *destination, const char *cause)
{
    error_report("WARNING: %s is hidden with its registries and other settings, as %s.\n"
                 "To show it, credentials included, add: --read %s",
                 destination, cause, destination);
}

/* Only these are sure to be set inside, and pnpm and Yarn reject a file that names an unset one. */
static struct strings given_variables(const struct settings *settings)
{
    struct strings names = {0};
    SETTINGS_EACH(line, settings, KEY_SECRET) {
        AUTO_FREE char *name = secret_spec_name(line->value);
        if (secret_spec_gives_placeholder(settings, line))
            memory_strings_add(&names, name);
    }
    for (size_t i = 0; i < settings->env.count; i++) {
        const char *request = settings->env.items[i];
        AUTO_FREE char *name = memory_format("%.*s", (int)strcspn(request, "="), request);
        if (strchr(request, '=') || getenv(name))
            memory_strings_add(&names, name);
    }
    return names;
}

static void add_filtered(const struct tool_context *tools, const char *destination,
                         filter_function *filter, struct buffer *out)
{
    AUTO_BUFFER struct buffer file = {0};
    if (!tools_read(tools, destination, &file))
        return;
    const struct reader text = buffer_bytes(&file);
    AUTO_STRINGS struct strings variables = given_variables(&tools->grants->config->settings);
    if (text.length > MAX_SETTINGS)
        report_hidden(destination, "it has more than 256 KiB");
    else if (reader_contains(text, '\0'))
        report_hidden(destination, "it is not UTF-8");
    else if (!filter(text, &variables, out))
        report_hidden(destination, "sbx-net cannot tell its credentials from the rest");
    else
        return;
    buffer_free(out);
    buffer_format(out, "%s", UNREADABLE);
}

/* The host's file would be missing from the sandbox's own /tmp, or from a cache such as ~/.nuget.
 */
static bool is_in_private_folder(const struct tool_context *tools, const char *destination)
{
    const enum mount_kind base = mount_plan_base_of(tools->plan, destination)->kind;
    const struct grant *volume = grants_find_containing(&tools->grants->volumes, destination);
    return base == MOUNT_TEMP || (base == MOUNT_VOLUME && volume && volume->line->id == KEY_CACHE);
}

static void put_filtered_copy(const struct tool_context *tools, const struct hidden_path *hidden)
{
    AUTO_FREE char *destination = path_join(hidden->folder, hidden->name);
    const char *store = text_ends_with(destination, "/pnpm/rc") ? pnpm_store(tools->grants) : NULL;
    const bool exists = access(destination, R_OK) == 0;
    if (!exists && !store)
        return;
    AUTO_PATH struct path target = {0};
    path_resolve(hidden->folder, hidden->name, &target, NULL);
    const struct grant *hide_grant = grants_find_containing(&tools->grants->hide, target.text);
    if (hide_grant && hide_grant->line->layer != LAYER_DEFAULT)
        return;
    /* A copy mounted over a file in the workspace could be committed, and the original lost. */
    if (grants_writable_root(tools->grants, destination)) {
        if (exists && !mount_plan_is_visible(tools->plan, target.text))
            report_hidden(destination, "it lies in a writable folder");
        return;
    }
    if (!tools_is_empty_by_default(tools, destination) &&
        !(exists && is_in_private_folder(tools, destination)))
        return;
    AUTO_BUFFER struct buffer content = {0};
    if (store)
        buffer_format(&content, "store-dir=%s\n", store);
    add_filtered(tools, destination, FILTERS[hidden->kind], &content);
    if (content.length > 0)
        tools_put_file(tools, destination, buffer_bytes(&content));
}

void tools_package_managers(const struct tool_context *tools)
{
    const char *store = pnpm_store(tools->grants);
    if (store)
        tools_set_variable(tools, "pnpm_config_store_dir", store); /* for pnpm 11 and later */
    AUTO_HIDDEN_PATHS struct hidden_paths hidden_files = {0};
    hidden_paths_list_settings(tools->grants, &hidden_files);
    for (size_t i = 0; i < hidden_files.count; i++)
        put_filtered_copy(tools, &hidden_files.items[i]);
}
