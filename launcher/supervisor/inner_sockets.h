/*
 * Unused TCP sockets in the sandbox's network namespace, one of each family. Only init can make
 * them, and it may be slow to answer, so they are requested ahead of their use.
 */
#pragma once

#include "allowlist/address.h"

enum inner_socket_state { INNER_SOCKET_NONE, INNER_SOCKET_REQUESTED, INNER_SOCKET_ANSWERED };

struct inner_sockets {
    int channel; /* to init, or -1 if the run has no network namespace */
    struct inner_socket {
        enum inner_socket_state state;
        int fd;
        int error; /* an errno, if `fd` is -1 */
    } by_family[2];
};

/* Reads init's replies and requests missing sockets. Returns whether both can now be taken. */
bool inner_sockets_poll(struct inner_sockets *sockets);

/* Blocks until both sockets can be taken, so call this only before the event loop starts. */
bool inner_sockets_wait(struct inner_sockets *sockets, int timeout_ms);

/* Returns the socket of this family, which the caller then owns, or -1 with errno set. */
int inner_sockets_take(struct inner_sockets *sockets, enum address_family family);

void inner_sockets_close(struct inner_sockets *sockets);
