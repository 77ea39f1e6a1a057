/*
 * Decides which changes to git's config may go from the sandbox to the host: those that can neither
 * run a program of the command's choice, nor send anything to a place that the host does not know.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Tells whether a setting is harmless in any repository, whatever else its config says. */
bool harmless_key(const char *key, const char *value);

/* Three tables of one config file, as config_table_parse() makes them. */
struct config_versions {
    json_t *base; /* the host's file, when the copy last followed it */
    json_t *copy;
    json_t *host;
};

/*
 * Returns the copy's changes that the host may take over. `git_folder` holds the host's file. A key
 * that the host has changed too is left out.
 */
json_t *harmless_keys_select(const struct config_versions *versions, const char *git_folder);
