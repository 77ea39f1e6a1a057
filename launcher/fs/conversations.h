/*
 * Claude Code keeps conversations in a folder for each working directory, which it names after the
 * directory's path. `copy-project` gives each project a volume that holds only its own folders.
 */
#pragma once

#include "launcher/fs/grants.h"

/* Returns the name of the folder for a resolved working directory, for the caller to free. */
char *conversations_folder_name(const char *directory);

/* Tells whether a folder of this name holds conversations of this run's project. */
bool conversations_belong_here(const struct grants *grants, const char *name);

/* Returns the project's volume for the folder `name` in a state volume, for the caller to free. */
char *conversations_volume(const struct grants *grants, const char *state, const char *name);

/*
 * Moves the project's conversations from the shared state to its own volume. Earlier releases left
 * them in the shared state, and so does a run without mounts.
 */
bool conversations_adopt(const struct grants *grants, const struct grant *volume,
                         struct error *error);
