/* Tracked files that cannot be written. */
#pragma once

#include "launcher/tools/tools.h"

bool git_tracked_set_up(const struct tool_context *tools, struct error *error);
