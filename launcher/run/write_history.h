/*
 * Remembers since when each folder has been writable in a sandbox. A run can create a repository
 * there, and a later run must not take that repository's remotes for the user's own.
 *
 * The record is an empty file for each path, in a folder whose name carries the format's version.
 * The file's modification time is the start of the first such run.
 */
#pragma once

#include "launcher/fs/grants.h"

/* Records the paths that this run can write. */
bool write_history_record(const struct grants *grants, struct error *error);

/*
 * Tells whether an earlier run may have written this git config. A repository's config does not
 * count if it was there at the top of the writable folder, since a run cannot change that one.
 */
bool write_history_includes(const struct xdg_dirs *xdg, const char *config);
