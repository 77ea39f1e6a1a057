/* Fills a mirror: a folder of ours with a mount of each entry that a host's folder has now. */
#pragma once

#include "launcher/fs/mount_plan.h"

/*
 * Mounts the entries of `source`, the host's folder at `path`, in `folder`. Leaves out those for
 * which the plan has a base mount. A failure is fatal. No thread is left when this returns.
 */
void mirror_fill(const struct mount_plan *plan, const char *path, int source, int folder);
