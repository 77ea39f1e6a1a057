/* Puts the settings together. Later wins: defaults, config.ini, profile, .sbx-net.ini, options,
 * policy.ini. */
#pragma once

#include "launcher/config/project.h"
#include "launcher/config/settings.h"

/* Everything that follows from the options and the files, before any of it is acted on. */
struct layers {
    struct settings settings;
    struct places places;
    struct project project;
    bool starts_run; /* if not, these settings answer a query, which starts and creates nothing */
};

#define AUTO_LAYERS __attribute__((cleanup(layers_free)))

enum layers_reach { LAYERS_PERSONAL, LAYERS_WITH_PROJECT };

/* `settings` holds the options so far. `command` may choose the profile, and may be NULL. */
bool layers_load(struct layers *layers, enum layers_reach reach, const char *command,
                 struct error *error);

/* Checks a project's file, without using it. */
bool layers_try_project_file(const struct layers *layers, struct reader text, const char *path,
                             struct error *error);

void layers_free(struct layers *layers);
