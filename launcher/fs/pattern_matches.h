/* Turns the patterns of `hide` and `readonly` into grants, one for each path that matches now. */
#pragma once

#include "launcher/fs/grants.h"
#include "launcher/fs/mount_plan.h"

/*
 * Each match, and each folder on the way to a match, takes one mount. The cost of mounts grows
 * faster than their number.
 */
enum { PATTERN_MATCHES_MAX_MOUNTS = 6000 };

/* Parses the patterns, also those of `protect`, and resolves their bases, without a walk. */
bool pattern_matches_parse(struct grants *grants, struct error *error);

/*
 * Searches the file system, and adds the matches to the `hide` and `readonly` grants. The writable
 * and read grants must be complete.
 */
bool pattern_matches_find(struct grants *grants, struct error *error);

/* Tells whether the walk found anything for this line. */
bool pattern_matches_any(const struct grants *grants, const struct setting *line);

/* Tells whether this line's pattern matches the path or, with `or_parent`, one of its parents. */
bool pattern_matches_cover(const struct grants *grants, const struct setting *line,
                           const struct path *path, bool or_parent);

/*
 * Pins the symlinks that patterns rely on, and warns of matched symlinks with unprotected targets.
 */
void pattern_matches_plan_links(const struct grants *grants, struct mount_plan *plan);
