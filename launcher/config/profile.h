/* The built-in defaults, and profiles: the user's own, or else those compiled in from profiles/. */
#pragma once

#include "launcher/settings/places.h"
#include "launcher/settings/settings.h"

void profile_add_defaults(struct settings *settings);

/* Adds the profile that the settings name or else, if there is one, that of the command's name. */
bool profile_add(struct settings *settings, const struct places *places, const char *command,
                 struct error *error);
