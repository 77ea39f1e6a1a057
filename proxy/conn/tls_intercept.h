/*
 * Opens TLS to an inspected host. The server comes first, so nothing is accepted from the client
 * until its certificate has passed, and both sides then speak the version of HTTP that it chose.
 */
#pragma once

#include "proxy/conn/connection.h"

/* The client's hello is judged, and still held. */
bool unwrap_begin(struct connection *connection);

bool unwrap_meet_server(struct connection *connection);

bool unwrap_meet_client(struct connection *connection);
