/* Makes the sandbox's namespaces. Each error message includes the fix for this machine. */
#pragma once

#include "router/router.h"

#include <sys/types.h>

/*
 * Like fork, but the child is process 1 in new namespaces of every kind that we use, except the
 * network namespace. The child keeps its user and group ids, and has every capability there.
 */
pid_t namespaces_fork(struct error *error);

/* Moves the calling thread to a new network namespace with a router. A failure ends the process. */
void namespaces_make_network(struct router_ports ports, struct router *out);
