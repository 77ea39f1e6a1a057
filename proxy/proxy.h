/* The proxy process: it accepts inside the sandbox, and resolves, dials and logs outside. */
#pragma once

#include "allowlist/decision.h"
#include "audit/audit.h"
#include "proxy/gate/upstream.h"
#include "proxy/inspect/inspector.h"

struct proxy_settings {
    struct policy *policy; /* taken over */
    enum unlisted unlisted;
    struct address_range dns_range;
    const struct upstream_route *route;
    const struct audit *audit;
    struct inspector_settings inspection;
    struct inspector *inspector; /* made from those, unless their scope is empty */
    const struct address_range
        *clients; /* who may use a shared port, beside this machine's loopback */
    size_t client_count;
    int supervisor; /* the channel to it */
    int sandbox;    /* the channel on which init sends the listening sockets, and then closes */
};

/*
 * Serves until the supervisor says to finish, or is gone. The process is to end then. The policy is
 * left to that, since freeing it would copy every page that it shares with the supervisor's.
 */
void proxy_run(const struct proxy_settings *settings);
