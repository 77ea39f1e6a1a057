/*
 * Resolves allowed names to real addresses. Results are cached for their TTL, and concurrent
 * lookups of one name share a query. The sandbox's DNS answers with a fake IP instead, which the
 * proxy maps back to the name when a connection arrives.
 *
 * The rest of this folder:
 *
 *   cares            runs c-ares on the event loop
 *   fake_ip          maps names to fake IPs and back
 *   local_addresses  tracks this host's own addresses
 */
#pragma once

#include "allowlist/host.h"
#include "proxy/io/wait_queue.h"

enum { RESOLVER_MAX_ADDRESSES = 16, RESOLVER_MAX_PENDING = 512, RESOLVER_MAX_CACHED = 4096 };

enum lookup_state {
    LOOKUP_PENDING,
    LOOKUP_FOUND,
    LOOKUP_NO_SUCH_NAME,
    LOOKUP_FAILED,
    LOOKUP_OVER_LIMIT
};

struct lookup {
    enum lookup_state state;
    const char *error;
    size_t count;
    struct address addresses[RESOLVER_MAX_ADDRESSES];
};

struct resolver;

struct resolver *resolver_new(struct event_base *base);

/* Tells whether resolver_find would refuse this name because too many lookups are pending. */
bool resolver_is_full(const struct resolver *resolver, const struct host *name);

/* Tells whether this name was looked up before. */
bool resolver_knows(const struct resolver *resolver, const struct host *name);

/*
 * Returns the name's lookup, valid until the next call, and starts a query if needed. If the lookup
 * is pending, `waiter` is woken when it completes.
 */
const struct lookup *resolver_find(struct resolver *resolver, const struct host *name,
                                   struct waiter *waiter);

void resolver_free(struct resolver *resolver);
