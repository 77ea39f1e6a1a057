/* Starts the workers of `sbx-net proxy`, each a proxy process with listeners of its own. */
#pragma once

#include "launcher/run/run.h"
#include "proxy/inspect/operator_ca.h"

struct gateway {
    struct destination listen;
    struct destination metrics;      /* the port is 0 if there are none */
    struct address_range *balancers; /* those that speak the PROXY protocol */
    size_t balancer_count;
    int worker_count;
    const char *ca_file; /* both or neither are NULL */
    const char *ca_key_file;

    struct operator_ca authority;
};

/* Reads the operator's CA, if there is one, and the roots that servers are checked against. */
bool gateway_load_ca(struct gateway *gateway, struct run *run, struct error *error);

/* Forks the workers, and waits until all of them serve. Signals must be blocked. */
bool gateway_start_workers(struct gateway *gateway, struct run *run, struct error *error);
