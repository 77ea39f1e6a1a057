/*
 * Shows what the host has installed or configured in a tool's folder, such as ~/.gradle, although
 * the folder is a `cache` volume. Those entries are mounted read-only inside the volume. An overlay
 * would need no list of entries, but takes milliseconds to mount, and two runs cannot share one.
 */
#pragma once

#include "launcher/fs/grants.h"
#include "launcher/fs/mount_plan.h"

/* Adds the host's entries. Call this after the volumes are planned, and before paths are hidden. */
void tool_folders_plan(const struct grants *grants, struct mount_plan *plan);

/*
 * Removes the mount points that earlier runs left in the volumes and the finished plan does not
 * use. A tool would take one for a broken installation, or for empty settings.
 */
void tool_folders_prune(const struct grants *grants, struct mount_plan *plan);

/* Tells whether the settings would let the command read this host path if no volume covered it. */
bool tool_folders_may_show(const struct grants *grants, const char *path);
