/* The table of settings, in the groups that commands take them in. It drives options, files and
 * help. */
#pragma once

#include "launcher/config/settings.h"

extern const struct option_spec KEYS_SOURCES[]; /* which files are read */
extern const struct option_spec KEYS_POLICY[];
extern const struct option_spec KEYS_APPROVAL[];
extern const struct option_spec KEYS_UPSTREAM[];
extern const struct option_spec KEYS_NETWORK[];
extern const struct option_spec KEYS_SECRETS[];
extern const struct option_spec KEYS_FILES[];
extern const struct option_spec KEYS_LIMITS[];
extern const struct option_spec KEYS_RUN[];
extern const struct option_spec KEYS_LOG[];
extern const struct option_spec KEYS_ENFORCEMENT[];

/* All of them, as option groups. */
#define KEYS_ALL_GROUPS(settings)                                                                \
    settings_group("Rules", KEYS_POLICY, settings),                                              \
        settings_group("New hosts", KEYS_APPROVAL, settings),                                    \
        settings_group("Network", KEYS_UPSTREAM, settings),                                      \
        settings_group(NULL, KEYS_NETWORK, settings),                                            \
        settings_group("Secrets", KEYS_SECRETS, settings),                                       \
        settings_group("Files", KEYS_FILES, settings),                                           \
        settings_group("Limits", KEYS_LIMITS, settings),                                         \
        settings_group("The run", KEYS_RUN, settings), settings_group(NULL, KEYS_LOG, settings), \
        settings_group("The sandbox itself", KEYS_ENFORCEMENT, settings),                        \
        settings_group("Where settings come from", KEYS_SOURCES, settings)
