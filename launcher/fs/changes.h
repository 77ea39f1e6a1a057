/* Detects changes to the few workspace files that make programs on the host run code. */
#pragma once

#include "launcher/fs/layout.h"

struct change_snapshot;

/*
 * Records the status of those workspace files, and of the layout's watched paths in writable
 * folders. Protected paths are left out, as their review reports them.
 */
struct change_snapshot *changes_snapshot(const struct grants *grants, const struct layout *layout);

/* Lists the files that have appeared or changed since the snapshot, and frees the snapshot. */
struct strings changes_since(struct change_snapshot *before);
