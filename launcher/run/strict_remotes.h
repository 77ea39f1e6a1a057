/*
 * What `strict` allows for the project's remotes: pushes to all but their default branches, and
 * pull requests and comments. Only remotes that no run can have written count. No program is
 * started.
 */
#pragma once

#include "allowlist/policy.h"
#include "launcher/tools/tools.h"

/* Adds `strict-allow` lines, if `strict` is on. That moves the lines, so grants come afterwards. */
bool strict_remotes_add_rules(struct config *config, struct error *error);

/* Has git use HTTPS for the remotes that it would reach by ssh, unless a rule allows that ssh. */
void strict_remotes_use_https(const struct tool_context *tools, const struct policy *policy);
