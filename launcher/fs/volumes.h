/* Volumes for `cache` and `state`: persistent folders that are mounted in place of the host's. */
#pragma once

#include "launcher/fs/grants.h"

/* The folders in the state folder that hold the volumes. */
#define VOLUMES_CACHES "caches"
#define VOLUMES_PROFILES "profiles"

/*
 * Returns the host folder to mount at `path` for a `cache` or `state` line. The folder need not
 * exist yet.
 */
char *volumes_folder(const struct config *config, const struct setting *line, const char *path);

/* Locks the project against `clean`, creates the volumes' folders, and copies in the files that
 * `copy` and `copy-once` name. */
bool volumes_prepare(const struct grants *grants, struct error *error);
