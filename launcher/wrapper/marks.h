/*
 * Marks entries of the index for as long as a git command runs.
 *
 * A marked entry has the skip-worktree bit, so git does not read or stage its file. It also has a
 * wrong time, so git takes the file for edited when a checkout would replace it, and refuses before
 * it changes anything.
 *
 * The marks are made in the real index, which therefore agrees with HEAD at whatever moment the run
 * is killed. A file beside the index lists the marked paths, and each command that relies on them
 * holds a shared lock on that list. The last one to end removes the marks and the list.
 */
#pragma once

#include "launcher/wrapper/restrictions.h"

enum marks_scope { MARKS_UNREADABLE, MARKS_ALL };

/* `hold` gets the locked list, or -1. Close it before marks_remove(), also after a failure. */
bool marks_add(int git_folder, const struct restrictions *restrictions, enum marks_scope scope,
               int *hold, struct error *error);

/* Removes all marks, unless a command still relies on them. The git folder may be hostile. */
bool marks_remove(int git_folder, struct error *error);
