/* The addresses that the sandbox's DNS hands out, each standing for one name for the whole run. */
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

/* Finds the name's address, or assigns the next one. Fails when none is left. */
bool fake_ip_assign(struct fake_ips *fake_ips, const struct host *name, struct address *out);

/* The same for a name that is yet to be asked about. Such names can take only half of the range. */
bool fake_ip_assign_unapproved(struct fake_ips *fake_ips, const struct host *name,
                               struct address *out);

/* Turns a stand-in back into its name, and leaves other hosts alone. Fails for an unassigned one.
 */
bool fake_ip_to_name(const struct fake_ips *fake_ips, struct host *host);

void fake_ip_free_all(struct fake_ips *fake_ips);
