/*
 * Opens TLS to an inspected host. The server comes first, so nothing is accepted from the client
 * until its certificate has passed, and both sides then speak the version of HTTP that it chose.
 */
#pragma once

#include "proxy/conn/connection.h"

/* The client's hello is judged, and still held. */
bool tls_intercept_begin(struct connection *connection);

bool tls_intercept_server_handshake(struct connection *connection);

bool tls_intercept_client_handshake(struct connection *connection);
