/* Talks to an upstream proxy. None of what it says, or what we tell it, reaches the client. */
#pragma once

#include "proxy/conn/connection.h"
#include "proxy/wire/http.h"

/* Asks it for a tunnel to the passage's destination. The client hears when that is open. */
bool upstream_handshake_begin(struct connection *connection);

bool upstream_handshake_step(struct connection *connection);

/* Writes a plain request as the upstream proxy wants it: for our destination, with our credentials.
 */
void upstream_handshake_write_request(const struct connection *connection,
                                      const struct http_request *request, struct buffer *out);

/* Tells the client that its server is out of reach, going by an HTTP status of the upstream
 * proxy's. */
bool upstream_handshake_fail(struct connection *connection, unsigned status);
