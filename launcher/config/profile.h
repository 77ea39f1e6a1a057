/* The built-in defaults and the profiles. A user's profile replaces a built-in one of its name. */
#pragma once

#include "launcher/config/settings.h"
#include "launcher/util/xdg.h"

void profile_add_defaults(struct settings *settings);

/* Tells whether a line comes from a built-in profile, and not from something the user wrote. */
bool profile_is_built_in(const struct setting *line);

/*
 * Adds the profile that the settings name. Otherwise adds the profile that is named after
 * `command`, if one exists. `command` may be NULL.
 */
bool profile_add(struct settings *settings, const struct xdg_dirs *xdg, const char *command,
                 struct error *error);
