/* Fake IPs: the addresses that the sandbox's DNS returns. Each maps to one name for the run. */
#pragma once

#include "allowlist/host.h"

enum { FAKE_IP_MAX_NAMES = 131070 };

struct fake_ips {
    struct address_range range; /* IPv4 */
    void *by_name;
    struct fake_ip **by_number;
    size_t count;
    size_t unapproved_count;
};

/* Finds the name's fake IP, or assigns the next one. Fails when no address is left. */
bool fake_ip_assign(struct fake_ips *fake_ips, const struct host *name, struct address *out);

/* Like fake_ip_assign, for a name not yet approved. Such names may use only half of the range. */
bool fake_ip_assign_unapproved(struct fake_ips *fake_ips, const struct host *name,
                               struct address *out);

/*
 * Replaces a fake IP with its name, and leaves other hosts alone. Fails for an address in the range
 * that is not assigned.
 */
bool fake_ip_to_name(const struct fake_ips *fake_ips, struct host *host);

void fake_ip_free_all(struct fake_ips *fake_ips);
