/*
 * With `--dns-addresses real`: the names for which the sandbox was given each real address. Unlike
 * a fake IP, such an address can stand for several names.
 */
#pragma once

#include "allowlist/host.h"

enum { REAL_IP_MAX_NAMES = 64 /* on one address */, REAL_IP_MAX_PAIRS = 131070 };

struct real_ip {
    struct address address; /* first, so that an address serves as the key */
    char **names;           /* the latest to be looked up comes first */
    size_t count;
};

struct real_ips {
    void *by_address;
    size_t pair_count;
};

/* Puts the name first for this address. A full address loses its last. Fails at the total limit. */
bool real_ip_add(struct real_ips *real_ips, const struct address *address, const struct host *name);

/* Returns NULL unless the host is an address that the sandbox was given. */
const struct real_ip *real_ip_find(const struct real_ips *real_ips, const struct host *host);

void real_ip_free_all(struct real_ips *real_ips);
