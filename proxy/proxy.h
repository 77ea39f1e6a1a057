/*
 * The proxy process. It accepts connections inside the sandbox, and resolves names, connects and
 * writes the log outside. One thread runs one event loop; proxy.c sets the loop up and handles the
 * supervisor's messages. The folders, lowest layer first:
 *
 *   wire/     protocol parsers, without I/O
 *   io/       sockets, TLS sockets and the relay between two sockets
 *   dns/      the resolver, fake IPs and this host's own addresses
 *   inspect/  TLS interception, HTTP/2 and secret injection
 *   gate/     allows or denies, asks, connects and logs
 *   conn/     listeners and the state machine of one connection
 *
 * tls_helper is a process of its own, which few runs need. metrics and metrics_server are for a
 * gateway.
 */
#pragma once

#include "allowlist/decision.h"
#include "audit/audit.h"
#include "proxy/gate/upstream.h"
#include "proxy/gateway.h"
#include "proxy/inspect/inspector.h"

struct proxy_settings {
    struct policy *policy; /* owned by the proxy from now on */
    enum unlisted unlisted;
    bool is_strict;
    struct address_range dns_range;
    bool gives_real_addresses;
    const struct upstream_route *route;
    const struct audit *audit;
    struct inspector_settings inspection;
    struct inspector *inspector; /* made from `inspection`; NULL unless that intercepts */
    /* These ranges may use a shared port, in addition to loopback addresses. */
    const struct address_range *clients;
    size_t client_count;
    const struct gateway_settings *gateway; /* NULL in a run */
    int supervisor;                         /* the channel to the supervisor */
    int sandbox; /* init sends the listening sockets on this channel, and then closes it */
};

/*
 * Serves until the supervisor sends MESSAGE_FINISH or exits. The caller must then end the process.
 * The policy is not freed, since that would copy every page that it shares with the supervisor.
 */
void proxy_run(const struct proxy_settings *settings);
