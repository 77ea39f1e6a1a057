/* Finds the other worktrees of a git folder, whose work an undo must not touch. */
#pragma once

#include "launcher/snapshot/plan_git.h"

/* Fills `others`, `other_branches` and `other_commits`. */
bool plan_worktrees_find(const struct planner *planner, struct git_plan *git);

/* Returns the other worktree that a path below the git folder belongs to, or NULL. */
const struct git_worktree *plan_worktrees_owner(const struct git_plan *git, const char *path);

/*
 * Tells whether a folder of the workspace, with these trees, is a linked worktree that was there
 * before the change and was not wiped by it.
 */
bool plan_worktrees_is_nested(const struct planner *planner, const struct tree trees[VERSION_COUNT],
                              bool *out);
