#include "launcher/fs/changes.h"

/* clang-format off */
static const char *const NAMES[] = {
    ".git/config", ".git/config.worktree", ".git/commondir", ".git/hooks", ".git/modules",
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
    struct stat *files;   /* zero where there is none */
};

/* Follows links, since the host will, and falls back on the link where it dangles. */
static struct stat look_at(const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return (struct stat){0};
    if (S_ISLNK(status.st_mode))
        stat(path, &status);
    return status;
}

struct change_snapshot *changes_snapshot(const struct grants *grants, const struct strings *further)
{
    struct change_snapshot *note = memory_zeroed(sizeof *note);
    note->workspace = grants_workspace(grants);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        AUTO_FREE char *path = path_join(note->workspace, NAMES[i]);
        memory_strings_add(&note->paths, path);
    }
    for (size_t i = 0; i < further->count; i++) {
        if (grants_writable_tree(grants, further->items[i]))
            memory_strings_add(&note->paths, further->items[i]);
    }
    memory_strings_sort(&note->paths);
    note->files = memory_zeroed(note->paths.count * sizeof *note->files);
    for (size_t i = 0; i < note->paths.count; i++)
        note->files[i] = look_at(note->paths.items[i]);
    return note;
}

struct strings changes_since(struct change_snapshot *before)
{
    struct strings changed = {0};
    for (size_t i = 0; i < before->paths.count; i++) {
        const char *path = before->paths.items[i];
        const struct stat now = look_at(path);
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
