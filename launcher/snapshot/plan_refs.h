/* Plans the refs and stashes of a git folder. */
#pragma once

#include "launcher/snapshot/plan_git.h"

/*
 * Describes the refs that change. In a merged folder, also adds the step that writes them to
 * packed-refs, all at once, and fills `restored_refs` and the stash.
 */
bool plan_refs(const struct planner *planner, struct git_plan *git);
