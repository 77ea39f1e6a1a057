/*
 * Hides paths. In a read-only folder, a path is left out of a mirror of the folder (MOUNT_MIRROR),
 * which no change on the host can undo. In a writable folder, the path is masked (MOUNT_MASK).
 */
#pragma once

#include "launcher/fs/grants.h"
#include "launcher/fs/mount_plan.h"

/* Hides the default paths and the `hide` grants. All visible mounts must already be planned. */
bool hide_plan(const struct grants *grants, struct mount_plan *plan, struct error *error);

/* Masks the Unix sockets that are bound now. */
bool hide_plan_sockets(struct mount_plan *plan, struct error *error);
