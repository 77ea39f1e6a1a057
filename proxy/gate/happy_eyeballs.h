/* Connects to the first of several addresses that answers, as in RFC 8305 ("Happy Eyeballs"). */
#pragma once

#include "proxy/dns/resolver.h"

enum { HAPPY_EYEBALLS_TIMEOUT_MS = 30000, HAPPY_EYEBALLS_STAGGER_MS = 200 };

struct happy_eyeballs;

struct happy_eyeballs_result {
    int fd;    /* the connected socket, or -1 */
    int error; /* the errno, if `fd` is -1 */
    struct address address;
};

/*
 * Tries the families in turn, IPv6 first. There may be a result at once; otherwise `waiter` is
 * woken when there is. Unless `sockets` is NULL, it has a socket or -1 for each address; the dial
 * then owns these, and makes no others.
 */
struct happy_eyeballs *happy_eyeballs_start(struct event_base *base,
                                            const struct address *addresses, const int *sockets,
                                            size_t count, uint16_t port, struct waiter *waiter);

/* Returns false until there is a result. The caller then owns the result's socket. */
bool happy_eyeballs_take_result(struct happy_eyeballs *dial, struct happy_eyeballs_result *out);

void happy_eyeballs_free(struct happy_eyeballs *dial);
