/* HTTP/2 inside intercepted TLS. A refused request ends only its own stream. */
#pragma once

#include "proxy/conn/connection.h"
#include "proxy/inspect/h2_relay.h"

bool http2_begin(struct connection *connection);

bool http2_step(struct connection *connection);

/* Frees the streams, if any. Requests that got no response are logged now. */
void http2_end(struct connection *connection);
