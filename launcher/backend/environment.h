/* The command's variables: a short safe list of the caller's, what was asked for, and our own. */
#pragma once

#include "launcher/config/settings.h"

struct environment_spec {
    const struct settings *settings;
    const struct strings *ours; /* further variables, as NAME=VALUE */
    const char *run;
    const char *folder; /* the command's working directory */
    uint16_t http_port;
    bool has_host_files;
};

struct strings environment_build(char *const *caller_env, const struct environment_spec *spec);

void environment_set(struct strings *environment, const char *name, const char *value);

/* Finds NAME=VALUE by a name, or by another NAME=VALUE. Returns NULL if it is not there. */
const char *environment_find(const struct strings *environment, const char *variable);

/* Tells whether a value of --env is about this variable. */
bool environment_matches(const char *pattern, const char *variable);

/* If a built-in wildcard withholds or changes this NAME=VALUE, says why. Else leaves `why` alone.
 */
void environment_explain_wildcard(const struct settings *settings, const char *variable,
                                  struct error *why);

/* A NAME=VALUE to try the rules on, to be freed. It has the real value where a rule reads that. */
char *environment_probe(const struct settings *settings, const char *name);
