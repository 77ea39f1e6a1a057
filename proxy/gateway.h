/* What a worker of `sbx-net proxy` is given, beyond the settings of a run's proxy. */
#pragma once

#include "allowlist/address.h"
#include "proxy/gate/counters.h"

enum { GATEWAY_MAX_WORKERS = 64 };

struct gateway_settings {
    struct counters *counters;
    const struct address_range *balancers;
    size_t balancer_count;
    int worker_count;
    int metrics_listener;  /* this worker's own, or -1 */
    int64_t started_at;    /* in seconds since 1970 */
    int64_t ca_expires_at; /* likewise; 0 without a CA */
};
