/* A private folder on the host that holds our own files, for a command that lacks our mounts. */
#pragma once

#include "launcher/fs/layout.h"

/* Makes it, and copies the plan's files from TOOLS_FOLDER into its `files`. Returns its path, or
 * NULL. */
char *staging_make(const struct mount_plan *plan, struct error *error);

/* Points the view's variables at the annex and at the stores, in place of where those would be
 * mounted. */
void staging_redirect(const char *staging, const struct grants *grants,
                      struct strings *environment);

/* Removes it with all that it holds, if `annex` is not NULL. */
void staging_remove(const char *staging);
