/*
 * HTTP/1 on the proxy port, inside a tunnel, or inside intercepted TLS. Requests go one at a time:
 * the next is not even parsed until the previous request and its response are complete. So the
 * proxy always knows which bytes the server will read as a request.
 */
#pragma once

#include "proxy/conn/connection.h"

bool http1_step(struct connection *connection);

/* Tells whether the client has been sent part of a response, so that no other can follow. */
bool http1_is_answering(const struct connection *connection);

/* Tells whether the proxy itself is reading a request's body, so that the server has no part yet.
 */
bool http1_is_holding(const struct connection *connection);

size_t http1_held_memory(const struct connection *connection);

/* Ends the request in progress, if any. A request that got no response is logged now. */
void http1_end(struct connection *connection);
