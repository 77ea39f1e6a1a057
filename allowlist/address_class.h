/* The address guard: which addresses are not part of the public internet. */
#pragma once

#include "allowlist/address.h"

enum guard_class {
    GUARD_PUBLIC,
    GUARD_PRIVATE, /* the only class that the `private` option lifts */
    GUARD_OWN,
    GUARD_LINK_LOCAL,
    GUARD_METADATA,
    GUARD_MULTICAST,
    GUARD_RESERVED,
    GUARD_LOOPBACK, /* includes unspecified addresses, which lead there too; never lifted */
    GUARD_CLASS_COUNT
};

/* The addresses of this host's interfaces. */
struct own_addresses {
    struct address *items;
    size_t count;
};

/* Classifies an address, judging IPv4 inside IPv6 as IPv4. `own` may be NULL. */
enum guard_class guard_classify(const struct address *address, const struct own_addresses *own);

/* The class as the log spells it. */
const char *guard_name(enum guard_class class);

/* A phrase such as "a private address". */
const char *guard_describe(enum guard_class class);
