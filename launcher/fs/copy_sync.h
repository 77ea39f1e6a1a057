/*
 * Brings the volumes up to date with the lists of `copy-all` and `copy-project`. A command has
 * written the volume, and another may be writing it now, so no link in it is followed, and each
 * file is made outside it and renamed into place.
 */
#pragma once

#include "launcher/fs/grants.h"
#include "launcher/fs/mount_plan.h"

/* Call it after volumes_prepare(). */
bool copy_sync_all(const struct grants *grants, bool has_mounts, struct error *error);

/* Without mounts the volume has another path, but hooks still name their scripts by the host's. */
void copy_sync_plan_host_paths(const struct grants *grants, struct mount_plan *plan);
