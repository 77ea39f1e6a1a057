#include "launcher/fs/changes.h"

/* clang-format off */
static const char *const NAMES[] = {
    ".gitmodules", ".sbx-net.ini",
    ".envrc", ".mise.toml", "mise.toml", ".pre-commit-config.yaml", ".husky", ".exrc", ".nvim.lua",
    ".vscode/tasks.json", ".vscode/settings.json", ".vscode/launch.json", ".vscode/mcp.json",
    ".devcontainer/devcontainer.json", ".mcp.json", ".claude/settings.json",
    ".claude/settings.local.json", ".codex/config.toml", ".gemini/settings.json", ".cursor/mcp.json",
    ".cursor/hooks.json", "opencode.json", ".aider.conf.yml",
};
/* clang-format on */

struct change_snapshot {
    const char *workspace;
    struct strings paths; /* sorted */
    struct stat *files;   /* the status of each path; zero if the path is missing */
};

/* Follows symlinks, as programs on the host will. For a dangling symlink, uses its own status. */
static struct stat stat_or_zero(const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return (struct stat){0};
    if (S_ISLNK(status.st_mode))
        stat(path, &status);
    return status;
}

static bool leads_to_protected(const struct protect_rules *rules, const char *text)
{
    if (rules->count == 0)
        return false;
    AUTO_PATH struct path path = {0};
    if (!path_resolve("/", text, &path, NULL))
        return false;
    const bool may_be_folder = !path.exists || S_ISDIR(path.status.st_mode);
    return protect_rules_cover(rules, path.text, may_be_folder) != 0;
}

struct change_snapshot *changes_snapshot(const struct grants *grants, const struct layout *layout)
{
    struct change_snapshot *snapshot = memory_zeroed(sizeof *snapshot);
    snapshot->workspace = grants_workspace(grants);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        AUTO_FREE char *path = path_join(snapshot->workspace, NAMES[i]);
        if (!protect_rules_cover(&layout->protect, path, false))
            memory_strings_add(&snapshot->paths, path);
    }
    for (size_t i = 0; i < layout->watched.count; i++) {
        const char *path = layout->watched.items[i];
        if (!grants_writable_root(grants, path))
            continue;
        if (!leads_to_protected(&layout->protect, path))
            memory_strings_add(&snapshot->paths, path);
    }
    memory_strings_sort(&snapshot->paths);
    snapshot->files = memory_zeroed(snapshot->paths.count * sizeof *snapshot->files);
    for (size_t i = 0; i < snapshot->paths.count; i++)
        snapshot->files[i] = stat_or_zero(snapshot->paths.items[i]);
    return snapshot;
}

struct strings changes_since(struct change_snapshot *before)
{
    struct strings changed = {0};
    for (size_t i = 0; i < before->paths.count; i++) {
        const char *path = before->paths.items[i];
        const struct stat now = stat_or_zero(path);
        const bool inside =
            path_within(path, before->workspace) && strcmp(path, before->workspace) != 0;
        const char *name = inside ? path + strlen(before->workspace) + 1 : path;
        if (now.st_mode && !path_is_unchanged(&before->files[i], &now) &&
            !memory_strings_have(&changed, name))
            memory_strings_add(&changed, name);
    }
    memory_strings_free(&before->paths);
    free(before->files);
    free(before);
    return changed;
}
