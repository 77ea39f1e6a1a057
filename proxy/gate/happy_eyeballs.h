/* Connects to the first of several addresses that answers, as in RFC 8305 ("Happy Eyeballs"). */
#pragma once

#include "proxy/dns/resolver.h"

enum { DIAL_TIMEOUT_MS = 30000, DIAL_STAGGER_MS = 200 };

struct dial;

struct dial_result {
    int fd;    /* the connected socket, or -1 */
    int error; /* errno, if there is none */
    struct address address;
};

/* Tries the families in turn, IPv6 first. `waiter` is woken when there is a result. */
struct dial *dial_start(struct event_base *base, const struct address *addresses, size_t count,
                        uint16_t port, struct waiter *waiter);

/* Hands over the result, if there is one yet. */
bool dial_take_result(struct dial *dial, struct dial_result *out);

void dial_free(struct dial *dial);
