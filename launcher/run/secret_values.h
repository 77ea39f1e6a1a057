/* Fetches the secrets' values for the proxy, and redacts them from what the command receives. */
#pragma once

#include "launcher/fs/grants.h"
#include "proxy/inspect/secrets.h"

/* Reads each value from its --secret-command or variable. Adds those commands' files to `files`. */
bool secret_values_load(const struct grants *grants, struct secrets *out, struct strings *files,
                        struct error *error);

/* Fails unless the value can go in a header. */
bool secret_values_check(struct reader value, struct error *error);

/* Replaces each value in `texts` with its placeholder. A shell may have expanded a value there. */
void secret_values_redact(const struct secrets *secrets, struct strings *texts);
