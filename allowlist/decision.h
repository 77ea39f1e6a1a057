/* What the rules say about a destination. Everything here is a pure function. */
#pragma once

#include "allowlist/address_class.h"
#include "allowlist/policy.h"

/* What a run does about a public destination that no rule covers. */
enum unlisted { UNLISTED_DENY, UNLISTED_ASK, UNLISTED_LEARN };

struct decision {
    enum reason reason;
    const struct rule *rule;          /* the deciding rule, if there is one */
    enum address_class address_class; /* set for REASON_GUARDED_ADDRESS */
    bool private_ok;
    bool raw;
};

bool decision_allows(enum reason reason);

/* The reason as the log spells it. */
const char *decision_reason_name(enum reason reason);

/* Returns "allow" or "deny". */
const char *decision_verdict_name(enum reason reason);

/* Checks a destination before any DNS look-up. `own` may be NULL. */
struct decision decision_for_destination(const struct policy *policy,
                                         const struct destination *destination,
                                         const struct own_addresses *own);

/*
 * Checks a name without a port, as in a DNS query. The name is allowed if some port is allowed. The
 * reason is REASON_DENY_RULE if deny rules cover every port.
 */
struct decision decision_for_name(const struct policy *policy, const struct host *name);

/*
 * Checks one address that an allowed name resolved to. `named` is the decision for the name, and is
 * returned unless the address is refused.
 */
struct decision decision_for_resolved(const struct policy *policy, const struct decision *named,
                                      const struct address *address, uint16_t port,
                                      const struct own_addresses *own);
