/*
 * Filters the variables that match a built-in wildcard, such as ANTHROPIC_* or UV_*, so that
 * settings reach the command and credentials do not.
 */
#pragma once

enum env_wildcard_kind { ENV_WILDCARD_AGENT, ENV_WILDCARD_PACKAGES, ENV_WILDCARD_BUILD };

/*
 * Returns NAME=VALUE as the command should get it, to be freed, or NULL to withhold the variable.
 * Unless `change` is NULL, it is set to a clause that says why the variable was withheld or
 * changed, or to NULL if the variable passes unchanged.
 */
char *env_wildcard_filter(const char *variable, enum env_wildcard_kind kind, const char **change);
