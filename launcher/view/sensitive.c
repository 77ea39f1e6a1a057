#include "launcher/view/sensitive.h"

#include "launcher/view/path.h"

/* clang-format off */
static const char *const NAMES[] = {
    ".git/config", ".git/config.worktree", ".git/commondir", ".git/hooks", ".gitmodules",
    ".envrc", ".mise.toml", "mise.toml", ".pre-commit-config.yaml", ".husky", ".exrc", ".nvim.lua",
    ".vscode/tasks.json", ".vscode/settings.json", ".vscode/launch.json", ".vscode/mcp.json",
    ".devcontainer/devcontainer.json", ".mcp.json", ".claude/settings.json",
    ".claude/settings.local.json", ".codex/config.toml", ".gemini/settings.json", ".cursor/mcp.json",
    ".cursor/hooks.json", "opencode.json", ".aider.conf.yml",
};
/* clang-format on */

struct sensitive {
    char *workspace;
    struct stat files[COUNT_OF(NAMES)]; /* zero where there is none */
};

/* Follows links, since the host will, and falls back on the link where it dangles. */
static struct stat look_at(const char *workspace, const char *name)
{
    AUTO_FREE char *path = path_join(workspace, name);
    struct stat status;
    return stat(path, &status) == 0 || (errno == ENOENT && lstat(path, &status) == 0)
               ? status
               : (struct stat){0};
}

struct sensitive *sensitive_note(const char *workspace)
{
    struct sensitive *note = memory_zeroed(sizeof *note);
    note->workspace = memory_string(workspace);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        note->files[i] = look_at(workspace, NAMES[i]);
    return note;
}

struct strings sensitive_changes(struct sensitive *before)
{
    struct strings changed = {0};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        const struct stat now = look_at(before->workspace, NAMES[i]);
        if (now.st_mode && !path_is_unchanged(&before->files[i], &now))
            memory_strings_add(&changed, NAMES[i]);
    }
    free(before->workspace);
    free(before);
    return changed;
}
