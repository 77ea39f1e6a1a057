/*
 * Loads the configuration of a run or a query.
 *
 * Each source adds lines to `struct settings`. A later layer wins: defaults, config.ini, profile,
 * .sbx-net.ini, options, policy.ini. Once all are read, the values are expanded and parsed.
 *
 *   keys, values, secret_spec   the table of keys, and the parsers of their values
 *   settings, ini               the lines with their origins, and the file format
 *   profile, trust, admin       the defaults and profiles, .sbx-net.ini, and policy.ini
 *   wrappers                    the program behind timeout, npx and their like
 *   project, project_index      the workspace's project, and which allowlist belongs to it
 *   allowlist_file, ruleset     the allowlist files, and the policy that is built from them
 *   import, import_paths        conversion of other sandboxes' settings
 */
#pragma once

#include "launcher/config/project.h"
#include "launcher/config/settings.h"

/* The result of reading the options and the settings files. */
struct config {
    struct settings settings;
    struct xdg_dirs xdg;
    struct project project;
    bool starts_run; /* false for a query, which must start and create nothing */
};

#define AUTO_CONFIG __attribute__((cleanup(config_free)))

/* Whether to read the project's .sbx-net.ini. */
enum config_scope { CONFIG_PERSONAL, CONFIG_WITH_PROJECT };

/* On entry, config->settings holds the options. `command` may select the profile, or be NULL. */
bool config_load(struct config *config, enum config_scope scope, const struct strings *command,
                 struct error *error);

/* Validates the text of a project's .sbx-net.ini, without applying its settings. */
bool config_try_project_file(const struct config *config, struct reader text, const char *path,
                             struct error *error);

void config_free(struct config *config);
