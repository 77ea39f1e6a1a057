/*
 * Remembers since when each folder has been writable in a sandbox. A run can create a repository
 * there, and a later run must not take that repository's remotes for the user's own.
 *
 * The record is an empty file for each path, in a folder whose name carries the format's version.
 * The file's modification time is the start of the first such run.
 */
#pragma once

#include "launcher/run/host_git.h"

/* Records the paths that this run can write. */
bool write_history_record(const struct grants *grants, struct error *error);

/* Tells whether an earlier run can have written this absolute path, or a symlink on the way. */
bool write_history_may_be_written(const struct xdg_dirs *xdg, const char *path);

/*
 * Sets `is_own` for each setting that no earlier run can have written. The user's main files count
 * as own, and so does the config of a repository that was at the top of the writable folder, since
 * a run cannot change those.
 */
void write_history_mark_own(const struct config *config, struct host_git_config *settings);
