/*
 * The sandbox's own loopback, for a client that asks the proxy for it. The proxy's own sockets
 * would reach the host's loopback, so it uses only sockets that were made in the sandbox's network
 * namespace, which it gets from the supervisor.
 */
#pragma once

#include "allowlist/host.h"
#include "proxy/io/wait_queue.h"

enum { LOOPBACK_MAX_ADDRESSES = 3 };

struct loopback {
    int supervisor;
    struct host own_name;                   /* the sandbox's host name; read on first use */
    int sockets[2][LOOPBACK_MAX_ADDRESSES]; /* by family; -1 for one that could not be made */
    size_t counts[2];
    bool is_requested;
    enum address_family requested_family;
    struct wait_queue waiters;
};

/* Lists the loopback addresses that a host means inside the sandbox. Returns 0 for other hosts. */
size_t loopback_addresses(struct loopback *loopback, const struct host *host,
                          struct address out[LOOPBACK_MAX_ADDRESSES]);

enum loopback_result { LOOPBACK_TAKEN, LOOPBACK_PENDING, LOOPBACK_BUSY };

/* Takes a socket for each address, which may be -1. If they are pending, `waiter` is woken later.
 */
enum loopback_result loopback_take_sockets(struct loopback *loopback,
                                           const struct address *addresses, size_t count,
                                           struct waiter *waiter, int *out);

/* Takes ownership of the supervisor's reply, which is -1 if it has no socket. */
void loopback_add_socket(struct loopback *loopback, int fd);
