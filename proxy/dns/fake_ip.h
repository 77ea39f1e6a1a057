/* The addresses that the sandbox's DNS hands out, each standing for one name for the whole run. */
#pragma once

#include "allowlist/host.h"

enum { STANDIN_MAX_NAMES = 131070 };

struct standins {
    struct address_range range; /* IPv4 */
    void *by_name;
    struct standin **by_number;
    size_t count;
    size_t unapproved_count;
};

/* Finds the name's address, or assigns the next one. Fails when none is left. */
bool standin_assign(struct standins *standins, const struct host *name, struct address *out);

/* The same for a name that is yet to be asked about. Such names can take only half of the range. */
bool standin_assign_unapproved(struct standins *standins, const struct host *name,
                               struct address *out);

/* Turns a stand-in back into its name, and leaves other hosts alone. Fails for an unassigned one.
 */
bool standin_restore(const struct standins *standins, struct host *host);

void standin_free_all(struct standins *standins);
