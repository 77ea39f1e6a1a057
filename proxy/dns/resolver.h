/*
 * Resolves allowed names to real addresses, and to MX, TXT and SRV records. Results are cached for
 * their TTL, and concurrent lookups of one name share a query. By default the sandbox's DNS answers
 * with a fake IP in place of the addresses, which the proxy maps back to the name when a connection
 * arrives.
 *
 * The rest of this folder:
 *
 *   cares            runs c-ares on the event loop
 *   fake_ip          maps names to fake IPs and back
 *   real_ip          maps real addresses back to names
 *   service          limits the prefixes of SRV queries
 *   local_addresses  tracks this host's own addresses
 */
#pragma once

#include "allowlist/host.h"
#include "proxy/io/wait_queue.h"
#include "proxy/wire/dns_records.h"

enum { RESOLVER_MAX_ADDRESSES = 16, RESOLVER_MAX_PENDING = 512, RESOLVER_MAX_CACHED = 4096 };

enum { RESOLVER_ADDRESSES = 0 };

struct resolver_key {
    struct host name;
    uint16_t type; /* RESOLVER_ADDRESSES, or a type that dns_records_parse reads */
};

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
    struct dns_records records; /* for the other types; none if the name has only other records */
};

struct resolver;

struct resolver *resolver_new(struct event_base *base);

/* Tells whether resolver_find would refuse this name because too many lookups are pending. */
bool resolver_is_full(const struct resolver *resolver, const struct resolver_key *key);

/* Tells whether this name was looked up before. */
bool resolver_knows(const struct resolver *resolver, const struct resolver_key *key);

/*
 * Returns the name's lookup, valid until the next call, and starts a query if needed. If the lookup
 * is pending, `waiter` is woken when it completes.
 */
const struct lookup *resolver_find(struct resolver *resolver, const struct resolver_key *key,
                                   struct waiter *waiter);

void resolver_free(struct resolver *resolver);
