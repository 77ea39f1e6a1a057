/* Caches and state: lasting folders of ours, which stand in for the host's at the same paths. */
#pragma once

#include "launcher/fs/grants.h"

/* The folder that appears at `path` for a line of `cache` or `state`. It need not exist yet. */
char *volumes_folder(const struct config *config, const struct setting *line, const char *path);

/* Makes the folders, and copies in what `copy` and `copy-once` name. */
bool volumes_prepare(const struct grants *grants, struct error *error);
