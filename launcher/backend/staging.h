/* A private folder on the host for our own files, where they cannot be mounted from the plan. */
#pragma once

#include "launcher/fs/layout.h"

#define STAGING_FILES "files"

/*
 * Makes the staging folder, and writes the plan's files under TOOLS_FOLDER into its subfolder
 * STAGING_FILES. Returns the staging folder's path, to be freed, or NULL.
 */
char *staging_make(const struct grants *grants, const struct mount_plan *plan, struct error *error);

enum { STAGING_PUBLIC_MODE = 0755 };

/* Writes a file that any user of a container may read and execute. Sets errno on failure. */
bool staging_write_public(const char *folder, const char *name, struct reader content);

/* Points variables at the staging folder and at the volumes' host paths, as neither is mounted. */
void staging_redirect(const char *staging, const struct grants *grants,
                      struct strings *environment);

/* Removes the staging folder and its contents. Does nothing if `staging` is NULL. */
void staging_remove(const char *staging);
