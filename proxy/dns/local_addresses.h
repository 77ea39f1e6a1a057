/* This host's own addresses, kept current for the address guard. */
#pragma once

#include "allowlist/address_class.h"

struct local_addresses {
    bool watching;
    int changes; /* a netlink socket that becomes readable when an address comes or goes */
    bool stale;
    struct own_addresses addresses;
};

/* Returns the addresses as they are now, or NULL with errno set. Start from a zeroed struct. */
const struct own_addresses *local_addresses_get(struct local_addresses *local);

void local_addresses_free(struct local_addresses *local);
