/*
 * Logging in to git hosts. The sandbox's git gets a credential helper of ours, a shell script that
 * answers with the placeholders of secrets. run/git_credentials.c makes secrets of the user's own
 * logins.
 */
#pragma once

#include "allowlist/host.h"
#include "launcher/tools/tools.h"

/* A login from the user's credential helper. The sandbox may know all of this. */
struct git_login {
    struct destination destination;
    char *path;     /* of the remote, as git gives it to a helper */
    char *url_user; /* the user that the repository's config names in the URL, or "" */
    char *user;     /* this and the next are placeholders */
    char *password;
};

struct git_logins {
    struct git_login *items;
    size_t count;
};

/* Offers these logins and the user's own `secret` lines to the sandbox's git. */
void git_login_offer(const struct tool_context *tools, const struct git_logins *logins);

/* Tells whether one of the user's `secret` lines is offered to git for this destination. */
bool git_login_has_secret(const struct settings *settings, const struct destination *destination);

void git_login_free(struct git_logins *logins);
