/* The built-in defaults and the profiles. A user's profile replaces a built-in one of its name. */
#pragma once

#include "launcher/config/settings.h"
#include "launcher/util/xdg.h"

void profile_add_defaults(struct settings *settings);

/* Tells whether a line comes from a built-in profile, and not from something the user wrote. */
bool profile_is_built_in(const struct setting *line);

/*
 * Adds the profile that the settings name. Otherwise adds the profile that is named after the
 * command's program, or the program behind its wrappers, if one exists. `command` may be NULL.
 */
bool profile_add(struct settings *settings, const struct xdg_dirs *xdg,
                 const struct strings *command, struct error *error);

/* Tells the user if the command starts an agent in a way that the profile cannot follow. */
void profile_report_unseen(const struct settings *settings, const struct strings *command);
