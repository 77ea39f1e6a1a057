/* Makes sockets of the sandbox's network namespace available to our processes outside it. */
#pragma once

#include "router/router.h"

/* Sends the router's sockets to the proxy, then closes the sockets and the `proxy` channel. */
void netns_send_listeners(const struct router *router, int proxy);

/* Sends the router's netfilter socket to the supervisor, before any reply, and closes the socket.
 */
void netns_send_netfilter(const struct router *router, int channel);

/* Answers one request for a socket in this namespace. Returns false once the channel is closed. */
bool netns_serve_socket(int channel);
