/*
 * Gives the sandbox's git the user's name and email where it cannot read the files that set them.
 * The host's git says what they are in this repository, so every kind of includeIf counts. Only the
 * values are copied, since those files may also hold tokens.
 */
#pragma once

#include "launcher/tools/tools.h"

/* The variables that set the name and email, and that the command gets. Ends with NULL. */
extern const char *const GIT_IDENTITY_VARIABLES[];

void git_identity_set_up(const struct tool_context *tools);
