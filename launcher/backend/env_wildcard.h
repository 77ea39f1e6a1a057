/* Decides what a built-in wildcard such as ANTHROPIC_* or UV_* passes: settings, and no credential.
 */
#pragma once

enum env_wildcard_kind { ENV_WILDCARD_AGENT, ENV_WILDCARD_PACKAGES };

/*
 * Returns NAME=VALUE as the command gets it, to be freed, or NULL to withhold it. `change`, unless
 * NULL, gets a clause that says why, or NULL if the variable passes as it is.
 */
char *env_wildcard_filter(const char *variable, enum env_wildcard_kind kind, const char **change);
