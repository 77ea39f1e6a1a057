/* A private folder on the host that holds our own files, for a command that lacks our mounts. */
#pragma once

#include "launcher/fs/layout.h"

/* Makes it, and copies the plan's files from OUTFIT_FOLDER into its `files`. Returns its path, or
 * NULL. */
char *annex_make(const struct plan *plan, struct error *error);

/* Points the view's variables at the annex and at the stores, in place of where those would be
 * mounted. */
void annex_redirect(const char *annex, const struct grants *grants, struct strings *environment);

/* Removes it with all that it holds, if `annex` is not NULL. */
void annex_remove(const char *annex);
