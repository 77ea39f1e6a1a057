/*
 * Intercepts TLS to an inspected host. The handshake with the server comes first, so nothing is
 * accepted from the client until the server's certificate is verified. Both sides then use the
 * version of HTTP that the server chose.
 */
#pragma once

#include "proxy/conn/connection.h"

/* Counts the connection among those for which we speak TLS. Fails at their limit. */
bool tls_intercept_reserve(struct connection *connection);

/* Starts the handshake with the server. `protocols` is the mask of enum tls_protocol to offer. */
bool tls_intercept_connect(struct connection *connection, unsigned protocols);

/* Starts the handshake with the server. The ClientHello must be checked, and still held. */
bool tls_intercept_begin(struct connection *connection);

bool tls_intercept_server_handshake(struct connection *connection);

bool tls_intercept_client_handshake(struct connection *connection);
