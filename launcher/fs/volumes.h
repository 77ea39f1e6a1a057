/* Volumes for `cache` and `state`: persistent folders that are mounted in place of the host's. */
#pragma once

#include "launcher/fs/grants.h"

/* The folders in the state folder that hold the volumes. */
#define VOLUMES_CACHES "caches"
#define VOLUMES_PROFILES "profiles"

/*
 * Returns the host folder to mount at `path` for a `cache` or `state` line. The folder need not
 * exist yet. Under `strict` each project has its own state, since a state holds conversations.
 */
char *volumes_folder(const struct grants *grants, const struct setting *line, const char *path);

/* Returns the folder that the line has without `strict`. */
char *volumes_shared_folder(const struct grants *grants, const struct setting *line,
                            const char *path);

/* Returns the state volume that is mounted at the file's folder, or else the first, or else NULL.
 */
const struct grant *volumes_state_for(const struct grants *grants, const char *file);

/* Returns the variable that leads tools to this volume in a run without mounts, or NULL. */
const char *volumes_variable(const struct grant *volume);

/* Opens a folder beneath `folder` as O_PATH, and follows no link. Returns -1 with errno set. */
int volumes_open_folder(int folder, const char *name);

/*
 * Locks the project against `clean`, creates the volumes' folders, and copies in the files that
 * `copy`, `copy-once` and `copy-merge` name.
 */
bool volumes_prepare(const struct grants *grants, struct error *error);
