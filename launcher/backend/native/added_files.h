/* Read-only files that the supervisor adds to a live sandbox, for the trust in a late CA. */
#pragma once

#include "launcher/backend/native/overmounts.h"

/*
 * Mounts the files in `list`, which mount_plan_write_files() wrote. A file covers the one at its
 * path, or is new in TOOLS_FOLDER. Returns 0, or the errno of the last file that failed.
 */
int added_files_mount(struct overmounts *overmounts, const struct mount_plan *plan, int list);
