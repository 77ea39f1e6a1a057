/* What the rules say about a destination. Everything here is a pure function. */
#pragma once

#include "allowlist/address_class.h"
#include "allowlist/policy.h"

/* What a run does about a public destination that no rule covers. */
enum unlisted { UNLISTED_DENY, UNLISTED_ASK, UNLISTED_LEARN };

struct decision {
    enum reason reason;
    const struct rule *rule;          /* the deciding rule, if there is one */
    enum address_class address_class; /* what a guarded address is */
    bool private_ok;
    bool raw;
};

bool decision_allows(enum reason reason);

/* The reason as the log spells it. */
const char *decision_reason_name(enum reason reason);

/* "allow" or "deny". */
const char *decision_verdict_name(enum reason reason);

/* Judges a destination before any look-up. `own` may be NULL. */
struct decision decision_for_destination(const struct policy *policy,
                                         const struct destination *destination,
                                         const struct own_addresses *own);

/* Judges a name without a port: allowed if it is on some port, deny-rule if none could be. */
struct decision decision_for_name(const struct policy *policy, const struct host *name);

/* Judges one address that an allowed name resolved to. It returns `named` or a refusal. */
struct decision decision_for_resolved(const struct policy *policy, const struct decision *named,
                                      const struct address *address, uint16_t port,
                                      const struct own_addresses *own);
