/* How connections leave this machine: directly, or through an upstream proxy. */
#pragma once

#include "allowlist/host_set.h"

enum { UPSTREAM_CREDENTIAL_SIZE = 256 }; /* the most that SOCKS5 allows, plus a NUL */

enum upstream_kind { UPSTREAM_NONE, UPSTREAM_HTTP, UPSTREAM_SOCKS };

struct upstream_route {
    enum upstream_kind kind;
    struct destination proxy;
    char user[UPSTREAM_CREDENTIAL_SIZE];
    char password[UPSTREAM_CREDENTIAL_SIZE];
    struct host_set *exceptions; /* from NO_PROXY */
};

/* `url` may be "none" or NULL, and `no_proxy` NULL. An error never repeats the password. */
bool upstream_parse(const char *url, const char *no_proxy, struct upstream_route *out,
                    struct error *error);

/* Tells whether a destination goes through the upstream proxy. Port 0 stands for every port. */
bool upstream_is_used(const struct upstream_route *route, const struct destination *destination);

void upstream_free(struct upstream_route *route);
