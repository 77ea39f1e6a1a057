/*
 * Under `strict`, tells the proxy which tokens are the agent's own login, and which hosts then take
 * no other credential.
 *
 * The login files on the host count, and so do those in the state of runs without `strict`, which
 * no strict run can write. The proxy records the tokens that a strict run refreshes.
 */
#pragma once

#include "launcher/fs/grants.h"
#include "proxy/inspect/secrets.h"

/* Call it after the other secrets are loaded, and before the sandbox starts. */
bool agent_logins_load(const struct grants *grants, struct secrets *secrets, struct error *error);
