/*
 * --git-credentials: asks the user's credential helpers, on the host, for the logins of the
 * project's remotes, and makes secrets of them.
 *
 *   git_remotes    the URLs to ask about
 *   git_helpers    the helpers that may be asked
 *   write_history  which config files are not the user's own for certain
 */
#pragma once

#include "launcher/tools/git_login.h"
#include "proxy/inspect/secrets.h"

/* Asks only if that setting is on. A remote that gets no login is named, and stops no run. Also
warns of a password in the URL of a remote that a secret or a login is meant for. */
void git_credentials_load(const struct grants *grants, struct secrets *secrets,
                          struct git_logins *logins);
