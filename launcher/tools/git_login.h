/* Logging in to git hosts. */
#pragma once

#include "launcher/tools/tools.h"

bool git_login_set_up(const struct tool_context *tools, struct error *error);
