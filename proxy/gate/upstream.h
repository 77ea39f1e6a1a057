/* The way out of this machine: direct, or through an upstream proxy. */
#pragma once

#include "allowlist/policy.h"

enum { ROUTE_CREDENTIAL_SIZE = 256 }; /* all that SOCKS5 has room for */

enum route_kind { ROUTE_DIRECT, ROUTE_HTTP, ROUTE_SOCKS };

struct route {
    enum route_kind kind;
    struct destination proxy;
    char user[ROUTE_CREDENTIAL_SIZE];
    char password[ROUTE_CREDENTIAL_SIZE];
    struct policy *exceptions; /* a deny rule for each entry of NO_PROXY */
};

/* `url` may be "none" or NULL, and `no_proxy` NULL. An error never repeats the password. */
bool route_parse(const char *url, const char *no_proxy, struct route *out, struct error *error);

/* Tells whether this goes to the upstream proxy. Port 0 asks whether every port of a name does. */
bool route_is_upstream(const struct route *route, const struct destination *destination);

void route_free(struct route *route);
