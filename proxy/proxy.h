/* The proxy process: it accepts inside the sandbox, and resolves, dials and logs outside. */
#pragma once

#include "allowlist/policy.h"
#include "audit/audit.h"

struct proxy_settings {
    struct policy *policy; /* taken over */
    struct address_range dns_range;
    const struct audit *audit;
    int supervisor; /* the channel to it */
    int sandbox;    /* the channel on which init sends the listening sockets, and then closes */
};

/* Serves until the supervisor says to finish, or is gone. */
void proxy_run(const struct proxy_settings *settings);
