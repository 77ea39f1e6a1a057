/* Fetches the secrets' values for the proxy, and redacts them from what the command receives. */
#pragma once

#include "launcher/fs/grants.h"
#include "proxy/inspect/secrets.h"

/* Reads each value from its --secret-command or variable. Adds those commands' files to `files`. */
bool secret_values_load(const struct grants *grants, struct secrets *out, struct strings *files,
                        struct error *error);

/* Gives each secret's variable in `environment` its placeholder's prefix, if it has one. */
void secret_values_add_prefixes(const struct secrets *secrets, struct strings *environment);

/* Replaces each value in `texts` with its placeholder. A shell may have expanded a value there. */
void secret_values_redact(const struct secrets *secrets, struct strings *texts);
