/*
 * Protects the metadata of worktrees that the command cannot write. `git worktree prune` would
 * delete the index of one that it cannot see, and `git worktree remove` that of one it cannot
 * empty. backend/native/new_worktrees does the same for those that the host makes during the run.
 */
#pragma once

#include "launcher/tools/tools.h"

/* Fails if the repository has too many worktrees. */
bool git_worktrees_set_up(const struct tool_context *tools, struct error *error);
