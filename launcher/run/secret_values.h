/* Fetches the secrets' values for the proxy, and keeps them out of all that the command gets. */
#pragma once

#include "launcher/fs/grants.h"
#include "proxy/inspect/secrets.h"

/* Runs any --secret-command. `files` gets what those consist of. */
bool secret_values_load(const struct grants *grants, struct secrets *out, struct strings *files,
                        struct error *error);

/* Puts the placeholder wherever one of these texts has a value, as when a shell has expanded it. */
void secret_values_redact(const struct secrets *secrets, struct strings *texts);
