/* Other worktrees. */
#pragma once

#include "launcher/tools/tools.h"

bool git_worktrees_set_up(const struct tool_context *tools, struct error *error);
