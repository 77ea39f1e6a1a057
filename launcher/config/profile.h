/* The built-in defaults, and profiles: the user's own, or else those compiled in from profiles/. */
#pragma once

#include "launcher/config/settings.h"
#include "launcher/util/xdg.h"

void profile_add_defaults(struct settings *settings);

/* Tells whether a line comes from a built-in profile, and not from something the user wrote. */
bool profile_is_built_in(const struct setting *line);

/* Adds the profile that the settings name or else, if there is one, that of the command's name. */
bool profile_add(struct settings *settings, const struct xdg_dirs *xdg, const char *command,
                 struct error *error);
