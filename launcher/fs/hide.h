/*
 * Hides paths: by leaving them out of a mirror where their folder is read-only, which no change on
 * the host can undo, and otherwise by a mask.
 */
#pragma once

#include "launcher/fs/grants.h"
#include "launcher/fs/mount_plan.h"

/* Hides the secrets and what the settings name. All that is visible must be planned already. */
bool hide_plan(const struct grants *grants, struct mount_plan *plan, struct error *error);

/* Masks the Unix sockets that are bound now. */
bool hide_plan_sockets(struct mount_plan *plan, struct error *error);
