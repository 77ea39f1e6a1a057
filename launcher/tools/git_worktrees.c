#include "launcher/tools/git_worktrees.h"

#include "launcher/git/checkout.h"

#include <dirent.h>

enum { MAX_WORKTREES = 5000 };

/* The entry of a worktree that is gone from the host too stays writable, so that it can be pruned.
 */
static bool is_out_of_reach(const struct tool_context *tools, const char *entry)
{
    AUTO_PATH struct path tree = {0};
    if (!checkout_read_path_file(entry, "gitdir", "", &tree))
        return false;
    path_go_up(tree.text);
    const char *own = tools->grants->config->project.checkout.root;
    if (own && strcmp(tree.text, own) == 0)
        return false;
    return !grants_writable_root(tools->grants, tree.text) ||
           !mount_plan_is_visible(tools->plan, tree.text) ||
           mount_plan_is_under(tools->plan, MOUNT_READONLY, tree.text);
}

static bool protect_entries(const struct tool_context *tools, const char *repository,
                            struct error *error)
{
    AUTO_FREE char *folder = path_join(repository, "worktrees");
    AUTO_PATH struct path resolved = {0};
    if (!path_resolve("/", folder, &resolved, NULL))
        return true;
    if (!grants_writable_root(tools->grants, resolved.text))
        return true;
    DIR *listing = opendir(resolved.text);
    if (!listing)
        return true;
    size_t count = 0;
    for (const struct dirent *item = readdir(listing); item && count <= MAX_WORKTREES;
         item = readdir(listing)) {
        if (strcmp(item->d_name, ".") == 0 || strcmp(item->d_name, "..") == 0 ||
            (item->d_type != DT_DIR && item->d_type != DT_UNKNOWN))
            continue;
        count++;
        AUTO_FREE char *entry = path_join(resolved.text, item->d_name);
        if (is_out_of_reach(tools, entry) && !grants_override(tools->grants, entry, false))
            mount_plan_add_overmount(tools->plan, MOUNT_READONLY, entry);
    }
    closedir(listing);
    if (count > MAX_WORKTREES)
        return error_set(error, "%s has too many worktrees to protect", repository);
    return true;
}

/* The plan protects the `config` of each repository and submodule in the writable folders. */
static struct strings list_repositories(const struct mount_plan *plan)
{
    struct strings repositories = {0};
    for (size_t i = 0; i < plan->count; i++) {
        const struct mount_entry *entry = &plan->entries[i];
        if (!mount_plan_is_overmount(entry->kind) || strcmp(basename(entry->path), "config") != 0)
            continue;
        AUTO_FREE char *folder = memory_string(entry->path);
        path_go_up(folder);
        memory_strings_add(&repositories, folder);
    }
    return repositories;
}

bool git_worktrees_set_up(const struct tool_context *tools, struct error *error)
{
    const char *own = tools->grants->config->project.checkout.repository;
    AUTO_STRINGS struct strings repositories = list_repositories(tools->plan);
    if (own && !memory_strings_have(&repositories, own))
        memory_strings_add(&repositories, own);
    for (size_t i = 0; i < repositories.count; i++) {
        if (!protect_entries(tools, repositories.items[i], error))
            return false;
    }
    if (repositories.count == 0)
        return true;
    /* `git gc` would fail to lock the reflog of a read-only entry, even of one made later. */
    tools_add_git_config(tools, "gc.reflogExpire", "never");
    tools_add_git_config(tools, "gc.reflogExpireUnreachable", "never");
    tools_add_git_config(tools, "gc.worktreePruneExpire", "never");
    return true;
}
