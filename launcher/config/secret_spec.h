/*
 * Parses the values of --secret and --secret-command, and decides which secrets apply. Nothing here
 * runs a command or fetches a secret.
 */
#pragma once

#include "allowlist/host_set.h"
#include "launcher/config/settings.h"

#define SECRET_SPEC_PLACEHOLDER_START "sbx-net-placeholder-"

/* Checks NAME@HOST[,HOST...], and adds each host to `hosts`, written as in a rule. */
bool secret_spec_list_hosts(const char *text, struct strings *hosts, struct error *error);

/* Checks NAME@HOST[,HOST...], and adds each host to `hosts` unless `hosts` is NULL. */
bool secret_spec_parse(const char *text, struct host_set *hosts, struct error *error);

/* Checks NAME=COMMAND. */
bool secret_spec_check_command(const char *text, struct error *error);

/* Returns the NAME of either form. The caller frees the result. */
char *secret_spec_name(const char *text);

/* Returns the last --secret-command for this name, or NULL. */
const struct setting *secret_spec_find_command(const struct settings *settings, const char *name);

/* Tells whether a built-in profile takes the secret's host from a variable that is not set. */
bool secret_spec_lacks_host(const struct setting *line);

/*
 * Tells whether a `secret` line applies to this run. A settings file is used in many environments,
 * so its secret is skipped if the secret has no value, or if a later layer sets the name with
 * `env`.
 */
bool secret_spec_applies(const struct settings *settings, const struct setting *line);

/* Tells whether the secret applies and has valid hosts, so that the command gets a placeholder. */
bool secret_spec_gives_placeholder(const struct settings *settings, const struct setting *line);

/*
 * Returns the text that replaces the secret in the sandbox, without any prefix. It is the same in
 * every run and every version, since users store it. The caller frees the result.
 */
char *secret_spec_placeholder(const char *name);

/* Drops the white space around a value. */
struct reader secret_spec_trim_value(struct reader value);

/* Fails unless the value can go in a header. */
bool secret_spec_check_value(struct reader value, struct error *error);
