/*
 * HTTP/1, through the proxy port, inside a tunnel, or inside TLS that we have opened. Requests go
 * one at a time: the next is not even parsed until the last one and its response are whole, so we
 * always know which bytes the server will take for a request.
 */
#pragma once

#include "proxy/conn/connection.h"

bool http1_step(struct connection *connection);

/* Tells whether the client has been sent part of a response, so that no other can follow. */
bool http1_is_answering(const struct connection *connection);

/* Forgets the request in progress, if any. One that got no response is logged now. */
void http1_end(struct connection *connection);
