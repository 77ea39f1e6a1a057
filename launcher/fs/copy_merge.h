/*
 * `copy-merge`, for a JSON file that holds both the user's settings and the agent's own state, and
 * so changes on both sides. It knows a few members of Claude Code's .claude.json by name.
 */
#pragma once

#include "launcher/config/load.h"

/* Applies the changes that the host's file has had since the last merge to `name` in the volume. */
bool copy_merge_file(const struct config *config, const char *source, const char *volume,
                     const char *name, struct error *error);
