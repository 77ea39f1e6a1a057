/* Real addresses for allowed names: cached for their TTL, and looked up once for all who wait. */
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

/* Tells whether resolver_find would refuse this name, as too many look-ups are under way. */
bool resolver_is_full(const struct resolver *resolver, const struct host *name);

/* Tells whether this name was looked up before. */
bool resolver_knows(const struct resolver *resolver, const struct host *name);

/* Returns what is known, valid until the next call. If that is pending, `waiter` will be woken. */
const struct lookup *resolver_find(struct resolver *resolver, const struct host *name,
                                   struct waiter *waiter);

void resolver_free(struct resolver *resolver);
