/*
 * Builds the command's environment from a short list of the caller's variables that are safe, the
 * variables that the settings ask for, and our own.
 */
#pragma once

#include "launcher/config/settings.h"

struct environment_spec {
    const struct settings *settings;
    const struct strings *extra_variables; /* further variables, as NAME=VALUE */
    const char *run;                       /* the run's name */
    const char *folder;                    /* the command's working directory */
    uint16_t http_port;
    bool has_host_files; /* the command sees the host's files, so the caller's paths apply */
};

/* `caller_env` is a NULL-terminated list like `environ`. The caller frees the result. */
struct strings environment_build(char *const *caller_env, const struct environment_spec *spec);

/* Adds a variable, or replaces its value. */
void environment_set(struct strings *environment, const char *name, const char *value);

/* Returns the NAME=VALUE that has the name of `variable` (NAME or NAME=VALUE), or NULL. */
const char *environment_find(const struct strings *environment, const char *variable);

/* Tells whether a value of --env (NAME, PREFIX* or NAME=VALUE) matches the variable's name. */
bool environment_matches(const char *pattern, const char *variable);

/* Fills `why` only if a built-in wildcard withholds or changes this NAME=VALUE. */
void environment_explain_wildcard(const struct settings *settings, const char *variable,
                                  struct error *why);

/*
 * Returns a NAME=VALUE, to be freed, with which to test whether a variable would pass. The value is
 * the real one if a filter depends on the value, and a placeholder otherwise.
 */
char *environment_sample_variable(const struct settings *settings, const char *name);
