/*
 * Finds the files that the user's settings tell an agent to run, such as hooks. An agent carries on
 * when a hook's script is missing, so a narrow read scope would silently remove that guard.
 */
#pragma once

#include "launcher/fs/grants.h"

/* Returns the words of those commands that are absolute paths, or start in the home folder. */
struct strings agent_commands_paths(const struct grants *grants);
