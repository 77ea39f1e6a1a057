#include "proxy/dns/resolver.h"

#include "common/clock.h"
#include "common/memory.h"
#include "proxy/dns/cares.h"

#include <search.h>

/* Even a failure is cached for the minimum TTL, so that the woken waiters find the result. */
enum { MIN_TTL_SECONDS = 1, MAX_TTL_SECONDS = 300 };

struct cache_entry {
    struct resolver_key key; /* first, so that a key can be compared with an entry */
    struct resolver *resolver;
    struct lookup lookup;
    int64_t expires_ms;
    struct wait_queue waiters;
    TAILQ_ENTRY(cache_entry) link;
};

struct resolver {
    struct cares_channel *channel;
    void *by_key;
    TAILQ_HEAD(, cache_entry) completed; /* oldest first */
    size_t count;
    size_t pending;
};

static int compare_keys(const void *left, const void *right)
{
    const struct resolver_key *a = left;
    const struct resolver_key *b = right;
    if (a->type != b->type)
        return a->type - b->type;
    return strcmp(a->name.text, b->name.text);
}

static void free_entry(void *item)
{
    struct cache_entry *entry = item;
    dns_records_free(&entry->lookup.records);
    free(entry);
}

struct resolver *resolver_new(struct event_base *base)
{
    struct resolver *resolver = memory_zeroed(sizeof *resolver);
    resolver->channel = cares_new(base);
    TAILQ_INIT(&resolver->completed);
    return resolver;
}

bool resolver_knows(const struct resolver *resolver, const struct resolver_key *key)
{
    return tfind(key, &resolver->by_key, compare_keys) != NULL;
}

/*
 * Returns the shortest TTL. Each family gets half of the slots, so that a long list of one family
 * cannot displace the other.
 */
static int copy_addresses(const struct ares_addrinfo *result, struct lookup *lookup)
{
    int ttl = MAX_TTL_SECONDS;
    size_t taken[] = {[ADDRESS_V4] = 0, [ADDRESS_V6] = 0};
    for (const struct ares_addrinfo_node *node = result->nodes; node; node = node->ai_next) {
        ttl = node->ai_ttl < ttl ? node->ai_ttl : ttl;
        struct address address;
        if (!address_from_socket(node->ai_addr, &address, NULL))
            continue;
        if (taken[address.family] < RESOLVER_MAX_ADDRESSES / 2)
            lookup->addresses[lookup->count++] = address;
        taken[address.family]++;
    }
    for (const struct ares_addrinfo_cname *alias = result->cnames; alias; alias = alias->next)
        ttl = alias->ttl < ttl ? alias->ttl : ttl;
    return ttl;
}

static void complete(struct cache_entry *entry, int status, int64_t ttl)
{
    const int64_t lifetime = ttl > MIN_TTL_SECONDS ? ttl : MIN_TTL_SECONDS;
    entry->expires_ms = status == ARES_EDESTRUCTION ? 0 : clock_ms() + 1000 * lifetime;
    entry->resolver->pending--;
    TAILQ_INSERT_TAIL(&entry->resolver->completed, entry, link);
    wait_queue_wake_all(&entry->waiters);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the library sets the signature */
static void on_reply(void *context, int status, int timeouts, unsigned char *bytes, int length)
{
    (void)timeouts;
    struct cache_entry *entry = context;
    struct lookup *lookup = &entry->lookup;
    uint32_t ttl = MAX_TTL_SECONDS;
    if (status == ARES_SUCCESS) {
        const struct reader reply = {(char *)bytes, (size_t)length};
        if (!dns_records_parse(reply, entry->key.type, &lookup->records, &ttl))
            status = ARES_EBADRESP;
    }
    if (status == ARES_SUCCESS || status == ARES_ENODATA)
        lookup->state = LOOKUP_FOUND;
    else
        lookup->state = status == ARES_ENOTFOUND ? LOOKUP_NO_SUCH_NAME : LOOKUP_FAILED;
    complete(entry, status, lookup->records.count > 0 ? ttl : 0);
}

static void on_addresses(void *context, int status, int timeouts, struct ares_addrinfo *result)
{
    (void)timeouts;
    struct cache_entry *entry = context;
    struct lookup *lookup = &entry->lookup;
    int ttl = 0;
    if (result) {
        ttl = copy_addresses(result, lookup);
        ares_freeaddrinfo(result); /* c-ares 1.17 does not take NULL */
    }
    if (lookup->count > 0)
        lookup->state = LOOKUP_FOUND;
    else if (status == ARES_SUCCESS || status == ARES_ENOTFOUND || status == ARES_ENODATA)
        *lookup = (struct lookup){.state = LOOKUP_NO_SUCH_NAME, .error = "no such host"};
    else
        *lookup = (struct lookup){.state = LOOKUP_FAILED, .error = ares_strerror(status)};
    complete(entry, status, lookup->count > 0 ? ttl : 0);
}

static struct cache_entry *add_entry(struct resolver *resolver, const struct resolver_key *key)
{
    if (resolver->count == RESOLVER_MAX_CACHED) {
        struct cache_entry *oldest = TAILQ_FIRST(&resolver->completed);
        TAILQ_REMOVE(&resolver->completed, oldest, link);
        tdelete(oldest, &resolver->by_key, compare_keys);
        free_entry(oldest);
        resolver->count--;
    }
    struct cache_entry *entry = memory_zeroed(sizeof *entry);
    entry->key = *key;
    entry->resolver = resolver;
    memory_checked(tsearch(entry, &resolver->by_key, compare_keys));
    resolver->count++;
    return entry;
}

static struct cache_entry *find_entry(const struct resolver *resolver,
                                      const struct resolver_key *key)
{
    struct cache_entry *const *found = tfind(key, &resolver->by_key, compare_keys);
    return found ? *found : NULL;
}

static bool needs_query(const struct cache_entry *entry)
{
    return !entry || (entry->lookup.state != LOOKUP_PENDING && entry->expires_ms <= clock_ms());
}

bool resolver_is_full(const struct resolver *resolver, const struct resolver_key *key)
{
    return resolver->pending == RESOLVER_MAX_PENDING && needs_query(find_entry(resolver, key));
}

const struct lookup *resolver_find(struct resolver *resolver, const struct resolver_key *key,
                                   struct waiter *waiter)
{
    static const struct lookup OVER_LIMIT = {.state = LOOKUP_OVER_LIMIT};
    struct cache_entry *entry = find_entry(resolver, key);
    if (needs_query(entry)) {
        if (resolver->pending == RESOLVER_MAX_PENDING)
            return &OVER_LIMIT;
        if (entry)
            TAILQ_REMOVE(&resolver->completed, entry, link);
        else
            entry = add_entry(resolver, key);
        dns_records_free(&entry->lookup.records);
        entry->lookup = (struct lookup){.state = LOOKUP_PENDING};
        resolver->pending++;
        if (key->type == RESOLVER_ADDRESSES)
            cares_look_up(resolver->channel, key->name.text, on_addresses, entry);
        else
            cares_query(resolver->channel, key->name.text, key->type, on_reply, entry);
    }
    if (entry->lookup.state == LOOKUP_PENDING)
        wait_queue_join(waiter, &entry->waiters);
    return &entry->lookup;
}

void resolver_free(struct resolver *resolver)
{
    cares_free(resolver->channel);
    tdestroy(resolver->by_key, free_entry);
    free(resolver);
}
