/*
 * Serves /metrics and /health, one request for each connection. It runs in a worker's event loop,
 * so it is confined like the proxy, and a worker that is stuck gives no answer.
 */
#pragma once

#include "audit/audit.h"
#include "proxy/gateway.h"

#include <event2/event.h>

enum {
    METRICS_SERVER_MAX_CLIENTS = 16, /* a further one takes the place of the oldest */
    METRICS_SERVER_MAX_HEAD = 8192,
    METRICS_SERVER_TIMEOUT_MS = 10000, /* from accepting a connection to closing it */
};

struct metrics_server;

/* Takes ownership of the listener in `gateway`. */
struct metrics_server *metrics_server_new(struct event_base *base,
                                          const struct gateway_settings *gateway,
                                          const struct audit *audit);

/* Makes the health check fail from now on, so that a load balancer sends no more clients. */
void metrics_server_report_stopping(struct metrics_server *server);

/* `server` may be NULL. */
void metrics_server_free(struct metrics_server *server);
