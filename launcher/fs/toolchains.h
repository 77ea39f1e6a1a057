/*
 * What the read scope `toolchains` shows besides the system's folders: the usual places of
 * toolchains and of their settings, the user's git config and agent's hooks, and the programs that
 * PATH leads to.
 */
#pragma once

#include "launcher/fs/grants.h"
#include "launcher/fs/mount_plan.h"

/* Adds read-only mounts, but none at or inside one of the `hidden` paths. */
void toolchains_plan(const struct grants *grants, const struct strings *hidden,
                     struct mount_plan *plan);

/* A container has its own toolchains, so it gets only the scripts that an agent's settings run. */
void toolchains_plan_container(const struct grants *grants, const struct strings *hidden,
                               struct mount_plan *plan);

/* Tells whether the plan shows single programs of this folder, in place of the whole folder. */
bool toolchains_shows_programs(const struct grants *grants, const struct mount_plan *plan,
                               const char *folder);
