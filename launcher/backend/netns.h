/* What a process inside the sandbox's network namespace does for those outside it. */
#pragma once

#include "router/router.h"

/* Sends the proxy the router's sockets, and closes them and its channel. */
void netns_hand_over(const struct router *router, int proxy);

/* Serves one order for a socket in this network namespace. Returns false when no more will come. */
bool netns_serve_socket(int channel);
