/* The paths that are hidden unless the user says otherwise. Each list ends with NULL. */
#pragma once

extern const char *const SECRETS_IN_HOME[];
extern const char *const SECRETS_IN_CONFIG[]; /* ~/.config, and $XDG_CONFIG_HOME */
extern const char *const SECRETS_IN_DATA[];   /* ~/.local/share, and $XDG_DATA_HOME */
