/*
 * `--dns-addresses real`. A connection to an address that the sandbox's DNS gave out is turned into
 * a connection to exactly one name, which is then checked and resolved like any other. So it gets
 * that name's rules, ports and secrets, and never those of another name on the same address.
 */
#pragma once

#include "proxy/gate/gate.h"

/*
 * Tells whether the sandbox may learn this address of an allowed name, which is so if a connection
 * to some port of the name could use it. If not, the decision says why.
 */
struct decision real_addresses_check(const struct gate *gate, const struct host *name,
                                     const struct address *address,
                                     const struct own_addresses *own);

/* Tells whether a destination can mean several hosts, so that the client's SNI or Host matters. */
bool real_addresses_is_ambiguous(const struct gate *gate, const struct destination *destination);

/*
 * Returns the host that a destination means. `claimed` is the client's SNI or Host, and may be
 * empty. A host that is no address from the sandbox's DNS is returned unchanged.
 */
struct host real_addresses_choose(const struct gate *gate, const struct destination *destination,
                                  struct reader claimed);
