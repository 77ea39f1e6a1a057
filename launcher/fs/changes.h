/* Notices changes to the few workspace files that make programs on the host run code. */
#pragma once

#include "launcher/fs/grants.h"

struct change_snapshot;

/* Notes how those files are now, and the `further` ones that the command could change. */
struct change_snapshot *changes_snapshot(const struct grants *grants,
                                         const struct strings *extra_paths);

/* Lists those that have appeared or changed since, and frees the note. */
struct strings changes_since(struct change_snapshot *before);
