/* Detects changes to the few workspace files that make programs on the host run code. */
#pragma once

#include "launcher/fs/grants.h"

struct change_snapshot;

/* Records the status of those workspace files, and of the `extra_paths` in writable folders. */
struct change_snapshot *changes_snapshot(const struct grants *grants,
                                         const struct strings *extra_paths);

/* Lists the files that have appeared or changed since the snapshot, and frees the snapshot. */
struct strings changes_since(struct change_snapshot *before);
