#include "launcher/fs/layout.h"

#include "launcher/fs/base_mounts.h"
#include "launcher/fs/hide.h"
#include "launcher/fs/pattern_matches.h"
#include "launcher/fs/tool_folders.h"
#include "launcher/git/protected_paths.h"

#include <sys/sysinfo.h>

static void plan_grants(const struct grants *grants, struct mount_plan *plan)
{
    const struct settings *settings = &grants->config->settings;
    const bool is_container = settings_use_container(settings);
    const bool broad = settings->read_scope == READ_SCOPE_BROAD && !is_container;
    if (grants->home.exists && S_ISDIR(grants->home.status.st_mode))
        mount_plan_add_source(plan, broad ? MOUNT_READ : MOUNT_EMPTY, &grants->home);
    GRANTS_EACH(grant, &grants->read) {
        if (is_container && strcmp(grant->path.text, "/") == 0)
            continue;
        if (!grants_writable_root(grants, grant->path.text))
            mount_plan_add_source(plan, MOUNT_READ, &grant->path);
    }
    GRANTS_EACH(grant, &grants->writable) {
        if (strcmp(grants_writable_root(grants, grant->path.text)->text, grant->path.text) == 0)
            mount_plan_add_source(plan, MOUNT_WRITE, &grant->path);
    }
    GRANTS_EACH(grant, &grants->volumes) {
        mount_plan_add_source(plan, MOUNT_VOLUME, &grant->path);
        mount_plan_replace(plan, MOUNT_VOLUME, grant->path.text, grant->volume_folder);
    }
    if (is_container)
        return;
    GRANTS_EACH(grant, &grants->sockets)
        mount_plan_add_source(plan, MOUNT_SOCKET, &grant->path);
    GRANTS_EACH(grant, &grants->devices)
        mount_plan_add_source(plan, MOUNT_DEVICE, &grant->path);
}

static bool list_git_paths(const struct grants *grants, struct protected_paths *out,
                           struct error *error)
{
    const struct config *config = grants->config;
    for (size_t i = 1; i < grants->writable.count; i++) {
        AUTO_CHECKOUT struct checkout checkout = checkout_at(grants->writable.items[i].path.text);
        if (!protected_paths_add(out, &checkout, &config->xdg, error))
            return false;
    }
    return protected_paths_add(out, &config->project.checkout, &config->xdg, error);
}

/* A checkout may replace a script in a working tree, so it is reviewed rather than read-only. */
static void split_git_paths(const struct protected_paths *protected, struct strings *readonly,
                            struct strings *scripts)
{
    for (size_t i = 0; i < protected->count; i++) {
        const struct protected_path *item = &protected->items[i];
        const bool is_script = item->kind == PROTECTED_SCRIPT;
        if (is_script)
            memory_strings_add(scripts, item->path);
        if (!is_script || !protect_rules_take_script(item->path))
            memory_strings_add(readonly, item->path);
    }
}

static uint64_t quarter_of_memory(void)
{
    struct sysinfo system;
    sysinfo(&system);
    return (uint64_t)system.totalram * system.mem_unit / 4;
}

/* The order matters: first all visible mounts, then the read-only overmounts, then hidden paths. */
bool layout_plan(const struct grants *grants, struct layout *out, struct error *error)
{
    const struct settings *settings = &grants->config->settings;
    struct mount_plan *plan = &out->plan;
    plan->tmp_size = settings->tmp_size ? settings->tmp_size : quarter_of_memory();
    if (settings_use_container(settings))
        base_mounts_plan_container(plan);
    else
        base_mounts_plan_folders(plan, settings->read_scope);
    plan_grants(grants, plan);
    tool_folders_plan(grants, plan);
    if (!settings_use_container(settings) || mount_plan_is_visible(plan, "/etc"))
        base_mounts_plan_name_service(plan, &grants->config->xdg);

    AUTO_PROTECTED_PATHS struct protected_paths protected = {0};
    const bool listed = list_git_paths(grants, &protected, error);
    memory_strings_add_all(&out->watched, &protected.paths);
    if (!listed)
        return false;
    AUTO_STRINGS struct strings readonly = {0};
    AUTO_STRINGS struct strings scripts = {0};
    split_git_paths(&protected, &readonly, &scripts);
    if (!readonly_plan(grants, &readonly, &out->fixed, plan, error))
        return false;
    if (!hide_plan(grants, plan, error))
        return false;
    pattern_matches_plan_links(grants, plan);
    if (out->can_mount_copies)
        git_copies_plan(grants, &protected, &out->fixed, plan, &out->git_copies);
    GRANTS_EACH(grant, &grants->readonly) {
        if (!grant->path.exists)
            memory_strings_add(&out->watched, grant->path.text);
    }

    out->sets_push_default = protected.sets_push_default;
    return protect_rules_make(grants, &scripts, plan, &out->protect, error);
}

void layout_free(struct layout *layout)
{
    mount_plan_free(&layout->plan);
    for (size_t i = 0; i < layout->fixed.count; i++)
        free(layout->fixed.items[i].path);
    free(layout->fixed.items);
    git_copies_free(&layout->git_copies);
    protect_rules_free(&layout->protect);
    memory_strings_free(&layout->variables);
    memory_strings_free(&layout->watched);
}
