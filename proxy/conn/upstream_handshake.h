/* The handshake with an upstream proxy. No part of the handshake reaches the client. */
#pragma once

#include "proxy/conn/connection.h"
#include "proxy/wire/http.h"

/* Requests a tunnel to the egress's destination. The client is told once the tunnel is open. */
bool upstream_handshake_begin(struct connection *connection);

bool upstream_handshake_step(struct connection *connection);

/* Writes a plain request for the upstream proxy, with the checked destination and credentials. */
void upstream_handshake_write_request(const struct connection *connection,
                                      const struct http_request *request, struct buffer *out);

/* Tells the client that its server is unreachable. `status` is the upstream proxy's HTTP status. */
bool upstream_handshake_fail(struct connection *connection, unsigned status);
