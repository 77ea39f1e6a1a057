/* Puts the settings together. Later wins: defaults, config.ini, profile, .sbx-net.ini, options,
 * policy.ini. */
#pragma once

#include "launcher/config/project.h"
#include "launcher/config/settings.h"

/* Everything that follows from the options and the files, before any of it is acted on. */
struct config {
    struct settings settings;
    struct xdg_dirs xdg;
    struct project project;
    bool starts_run; /* if not, these settings answer a query, which starts and creates nothing */
};

#define AUTO_CONFIG __attribute__((cleanup(config_free)))

enum config_scope { CONFIG_PERSONAL, CONFIG_WITH_PROJECT };

/* `settings` holds the options so far. `command` may choose the profile, and may be NULL. */
bool config_load(struct config *config, enum config_scope scope, const char *command,
                 struct error *error);

/* Checks a project's file, without using it. */
bool config_try_project_file(const struct config *config, struct reader text, const char *path,
                             struct error *error);

void config_free(struct config *config);
