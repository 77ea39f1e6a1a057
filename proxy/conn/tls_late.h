/*
 * Intercepts TLS in a run that inspected nothing at its start. Its proxy is confined without
 * OpenSSL, so a TLS helper makes both handshakes, and the proxy checks plain HTTP/1.1 between two
 * Unix sockets. tls_origin has the side of the server, and this file that of the client.
 */
#pragma once

#include "proxy/conn/connection.h"

/* Hands the client's socket and held ClientHello to the helper, once the server's side is settled.
 */
bool tls_late_accept(struct connection *connection);

/* The stage that waits for the client's handshake. */
bool tls_late_await_client(struct connection *connection);

/* Makes the client's stream end as the server's did, with no close_notify. */
void tls_late_truncate(const struct connection *connection);

/* Ends the client's session, if there is one. Call this before the client's socket is closed. */
void tls_late_end(struct connection *connection, bool reset);
