/* Derives the command's Landlock rules from the mount plan. */
#pragma once

#include "launcher/backend/backend.h"
#include "launcher/confine/landlock.h"

/*
 * Builds the run's ruleset. Call this once, before the first command starts, as a command can
 * change what the plan's paths lead to.
 */
struct landlock landlock_rules_build(const struct sandbox_spec *spec);

/* Lets later commands connect to sockets in the temporary folders, where the host can bind none. */
void landlock_rules_allow_private_sockets(const struct landlock *ruleset,
                                          const struct sandbox_spec *spec);

/* Adds this process's standard streams to the ruleset, and confines the process. */
void landlock_rules_apply(const struct landlock *ruleset);
