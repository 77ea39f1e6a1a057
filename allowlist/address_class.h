/* The address guard: which addresses are not part of the public internet. */
#pragma once

#include "allowlist/address.h"
#include "common/reason.h"

/* The addresses of this host's interfaces. */
struct own_addresses {
    struct address *items;
    size_t count;
};

/* Classifies an address. IPv4 inside IPv6 counts as IPv4. `own` may be NULL. */
enum address_class address_class_of(const struct address *address, const struct own_addresses *own);

/* The class as the log spells it. */
const char *address_class_name(enum address_class class);

/* A phrase such as "a private address". */
const char *address_class_describe(enum address_class class);
