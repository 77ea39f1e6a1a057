/* This host's own addresses, kept current for the address guard. */
#pragma once

#include "allowlist/address_class.h"

struct interfaces {
    bool watching;
    int changes; /* a netlink socket that becomes readable when an address comes or goes */
    bool stale;
    struct own_addresses addresses;
};

/* Returns the addresses as they are now, or NULL with errno set. Start from a zeroed struct. */
const struct own_addresses *interfaces_addresses(struct interfaces *interfaces);

void interfaces_free(struct interfaces *interfaces);
