/*
 * Shows package managers their hidden settings without the credentials. Without those settings they
 * would ask a public registry about private packages, and run scripts that the user has turned off.
 */
#include "launcher/tools/tools.h"

#include "common/text.h"
#include "launcher/fs/hidden_paths.h"
#include "launcher/tools/filter.h"

enum { MAX_SETTINGS = 256 * 1024 };

static filter_function *const FILTERS[HIDDEN_KIND_COUNT] = {
    [HIDDEN_NPMRC] = filter_npmrc, [HIDDEN_BUNDLER] = filter_bundler, [HIDDEN_YAML] = filter_yaml,
    [HIDDEN_TOML] = filter_toml,   [HIDDEN_XML] = filter_xml,
};

/* This is a syntax error in YAML, TOML and XML, so the tool stops and does not use its defaults. */
static const char UNREADABLE[] = "[sbx-net hides this file, as it cannot remove the credentials\n";

/* Where it cannot link from its store, pnpm makes another in the project, and then reinstalls. */
static const char *pnpm_store(const struct grants *grants)
{
    const char *store = NULL;
    GRANTS_EACH(grant, &grants->volumes) {
        if (text_ends_with(grant->line->value, "pnpm/store"))
            store = grant->line->value;
    }
    return store;
}

static void report_hidden(const char *place, const char *cause)
{
    error_report("WARNING: %s is hidden with its registries and other settings, as %s.\n"
                 "To show it, credentials included, add: --read %s",
                 place, cause, place);
}

static void add_filtered(const struct tool_context *tools, const char *place,
                         filter_function *filter, struct buffer *out)
{
    AUTO_BUFFER struct buffer file = {0};
    if (!tools_read(tools, place, &file))
        return;
    const struct reader text = buffer_bytes(&file);
    if (text.length > MAX_SETTINGS)
        report_hidden(place, "it has more than 256 KiB");
    else if (reader_contains(text, '\0'))
        report_hidden(place, "it is not UTF-8");
    else if (!filter(text, out))
        report_hidden(place, "sbx-net cannot tell its credentials from the rest");
    else
        return;
    buffer_free(out);
    buffer_format(out, "%s", UNREADABLE);
}

/* The host's file would be missing from the sandbox's own /tmp, or with --cache ~/.nuget. */
static bool is_in_private_folder(const struct tool_context *tools, const char *place)
{
    const enum mount_kind ground = mount_plan_base_of(tools->plan, place)->kind;
    const struct grant *store = grants_holder(&tools->grants->volumes, place);
    return ground == MOUNT_TEMP ||
           (ground == MOUNT_VOLUME && store && store->line->id == KEY_CACHE);
}

static void offer(const struct tool_context *tools, const struct hidden_path *secret)
{
    AUTO_FREE char *place = path_join(secret->folder, secret->name);
    const char *store = text_ends_with(place, "/pnpm/rc") ? pnpm_store(tools->grants) : NULL;
    const bool exists = access(place, R_OK) == 0;
    if (!exists && !store)
        return;
    AUTO_PATH struct path target = {0};
    path_resolve(secret->folder, secret->name, &target, NULL);
    const struct grant *hiding = grants_holder(&tools->grants->hide, target.text);
    if (hiding && hiding->line->layer != LAYER_DEFAULT)
        return;
    /* A copy in the place of a file in the workspace could be committed, and the original lost. */
    if (grants_writable_tree(tools->grants, place)) {
        if (exists && !mount_plan_is_visible(tools->plan, target.text))
            report_hidden(place, "it lies in a writable folder");
        return;
    }
    if (!tools_has_room(tools, place) && !(exists && is_in_private_folder(tools, place)))
        return;
    AUTO_BUFFER struct buffer content = {0};
    if (store)
        buffer_format(&content, "store-dir=%s\n", store);
    add_filtered(tools, place, FILTERS[secret->kind], &content);
    if (content.length > 0)
        tools_put_file(tools, place, buffer_bytes(&content));
}

void tools_package_managers(const struct tool_context *tools)
{
    const char *store = pnpm_store(tools->grants);
    if (store)
        tools_set(tools, "pnpm_config_store_dir", store); /* from version 11 */
    AUTO_HIDDEN_PATHS struct hidden_paths secrets = {0};
    hidden_paths_list_settings(tools->grants, &secrets);
    for (size_t i = 0; i < secrets.count; i++)
        offer(tools, &secrets.items[i]);
}
