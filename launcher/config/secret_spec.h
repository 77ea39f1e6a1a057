/* The values of --secret and --secret-command, and which of them apply. Nothing here runs or reads
 * a secret. */
#pragma once

#include "allowlist/host_set.h"
#include "launcher/config/settings.h"

/* Checks NAME@HOST[,HOST...]. With `hosts`, adds each host to it. */
bool secret_spec_parse(const char *text, struct host_set *hosts, struct error *error);

/* Checks NAME=COMMAND. */
bool secret_spec_check_command(const char *text, struct error *error);

/* The NAME of either, to be freed. */
char *secret_spec_name(const char *text);

/* The --secret-command for this name, or NULL. */
const struct setting *secret_spec_find_command(const struct settings *settings, const char *name);

/* Tells whether a built-in profile takes the secret's host from a variable that is not set. */
bool secret_spec_lacks_host(const struct setting *line);

/* A file's secret holds in many places, so it is left out where it has no value, or --env gives
 * one. */
bool secret_spec_applies(const struct settings *settings, const struct setting *line);

/* Tells whether it applies and its hosts are sound, so that the command gets a placeholder. */
bool secret_spec_gives_placeholder(const struct settings *settings, const struct setting *line);

/* What the command gets in place of the value, to be freed. It is the same in every run. */
char *secret_spec_placeholder(const char *name);
