/* Volumes for `cache` and `state`: persistent folders that are mounted in place of the host's. */
#pragma once

#include "launcher/fs/grants.h"

/*
 * Returns the host folder to mount at `path` for a `cache` or `state` line. The folder need not
 * exist yet.
 */
char *volumes_folder(const struct config *config, const struct setting *line, const char *path);

/* Creates the volumes' folders, and copies in the files that `copy` and `copy-once` name. */
bool volumes_prepare(const struct grants *grants, struct error *error);
