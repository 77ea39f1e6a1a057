/*
 * For `GET https://...` on a proxy port: the client speaks plain HTTP, and the proxy speaks
 * verified TLS to the server. A run that inspects has OpenSSL loaded, and uses it here, so its
 * secrets stay in this process. Any other run hands the server's socket to the TLS helper, and gets
 * a plain socket back; see proxy/tls_helper.h.
 */
#pragma once

#include "proxy/conn/connection.h"

/* Starts TLS on the connected socket to the server. */
bool tls_origin_begin(struct connection *connection);

/* Hands the server's socket to a helper. Unless the connection originates TLS, tls_late follows. */
bool tls_origin_use_helper(struct connection *connection);

/* The stage that waits for the helper's handshake. */
bool tls_origin_await_helper(struct connection *connection);

/* Turns the end of the helper's stream into a reset, unless the server ended it in good order. */
void tls_origin_check_end(struct connection *connection);

/* Ends the helper's session, if there is one. */
void tls_origin_end(struct connection *connection);
