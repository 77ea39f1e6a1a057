/* Making the namespaces. Each failure comes with the fix for this machine. */
#pragma once

#include "router/router.h"

#include <sys/types.h>

/*
 * Like fork, but the child is process 1 of all new namespaces but the network's, with the same user
 * and every capability in them.
 */
pid_t namespaces_fork(struct error *error);

/* Moves the calling thread to a new network namespace, and sets that up. A failure ends the
 * process. */
void namespaces_make_network(struct router_ports ports, struct router *out);
