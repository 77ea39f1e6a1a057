#include "allowlist/decision.h"

#include "common/memory.h"

bool decision_allows(enum reason reason)
{
    return reason == REASON_RULE || reason == REASON_APPROVED || reason == REASON_LEARN;
}

const char *decision_reason_name(enum reason reason)
{
    static const char *const NAMES[REASON_COUNT] = {
        [REASON_RULE] = "rule",
        [REASON_APPROVED] = "approved",
        [REASON_LEARN] = "learn",
        [REASON_NOT_LISTED] = "not-listed",
        [REASON_DENY_RULE] = "deny-rule",
        [REASON_GUARDED_ADDRESS] = "guarded-address",
        [REASON_SNI_MISMATCH] = "sni-mismatch",
        [REASON_HOST_MISMATCH] = "host-mismatch",
        [REASON_PROTOCOL] = "protocol",
        [REASON_DECLINED] = "declined",
        [REASON_APPROVAL_TIMEOUT] = "approval-timeout",
        [REASON_INVALID_HOST] = "invalid-host",
        [REASON_LOG_FAILURE] = "log-failure",
        [REASON_LIMIT] = "limit",
        [REASON_RESTRICTED] = "restricted",
        [REASON_AMBIGUOUS] = "ambiguous",
        [REASON_NOT_INSPECTABLE] = "not-inspectable",
        [REASON_BAD_CERTIFICATE] = "bad-certificate",
        [REASON_UNKNOWN_CLIENT] = "unknown-client",
        [REASON_OUTSIDE_ONLY] = "outside-only",
        [REASON_FOREIGN_KEY] = "foreign-key",
    };
    return NAMES[reason];
}

const char *decision_verdict_name(enum reason reason)
{
    return decision_allows(reason) ? "allow" : "deny";
}

/* The combined effect of the rules for one port. Options add up, so order cannot matter. */
struct match {
    uint16_t port;
    bool deny_only;
    const struct rule *deny;
    const struct rule *allow;
    bool private_ok;
    bool raw;
};

static void add_to_match(const struct rule *rule, void *context)
{
    struct match *match = context;
    if (!rule_find_port(rule, match->port))
        return;
    if (rule->deny && !rule_blocks(rule))
        return; /* the rule denies only some requests, and requests/match.c applies it */
    if (!rule->deny && match->deny_only)
        return;
    const struct rule **first = rule->deny ? &match->deny : &match->allow;
    if (!*first)
        *first = rule;
    match->private_ok |= rule->private_ok;
    match->raw |= rule->raw;
}

static struct decision decide(const struct match *match, enum address_class class)
{
    if (match->deny)
        return (struct decision){.reason = REASON_DENY_RULE, .rule = match->deny};
    if (class == ADDRESS_CLASS_LOOPBACK || (class != ADDRESS_CLASS_PUBLIC && !match->allow))
        return (struct decision){.reason = REASON_GUARDED_ADDRESS, .address_class = class};
    if (!match->allow)
        return (struct decision){.reason = REASON_NOT_LISTED};
    return (struct decision){.reason = REASON_RULE,
                             .rule = match->allow,
                             .private_ok = match->private_ok,
                             .raw = match->raw};
}

/*
 * An IPv4 address inside IPv6 is matched in both forms, but only an IPv4 rule can exempt the
 * address from the address guard.
 */
static struct match match_ranges(const struct policy *policy, const struct address *address,
                                 uint16_t port, enum address_class class)
{
    struct match match = {.port = port};
    const struct address unwrapped = address_unwrapped(address);
    policy_visit_address(policy, &unwrapped, add_to_match, &match);
    match.deny_only = class != ADDRESS_CLASS_PUBLIC;
    if (!address_equal(&unwrapped, address))
        policy_visit_address(policy, address, add_to_match, &match);
    return match;
}

/* `by_bound` is what one bound says. No answer, learning or other rule can lift its refusal. */
static struct decision apply_bound(struct decision decision, const struct policy *bound,
                                   struct decision by_bound)
{
    if (decision.reason == REASON_DENY_RULE || decision.reason == REASON_OUTSIDE_ONLY ||
        decision.address_class == ADDRESS_CLASS_LOOPBACK)
        return decision;
    if (by_bound.reason != REASON_RULE)
        return (struct decision){.reason = REASON_OUTSIDE_ONLY, .rule = policy_rule(bound, 0)};
    decision.raw &= by_bound.raw; /* Raw traffic could name another host behind the same address. */
    return decision;
}

static struct decision decide_destination(const struct policy *policy,
                                          const struct destination *destination,
                                          const struct own_addresses *own)
{
    const struct host *host = &destination->host;
    if (host->is_address) {
        const enum address_class class = address_class_of(&host->address, own);
        struct match match = match_ranges(policy, &host->address, destination->port, class);
        policy_visit_any(policy, add_to_match, &match);
        return decide(&match, class);
    }
    struct match match = {.port = destination->port};
    policy_visit_name(policy, host->text, add_to_match, &match);
    return decide(&match, host_is_localhost(host) ? ADDRESS_CLASS_LOOPBACK : ADDRESS_CLASS_PUBLIC);
}

struct decision decision_for_destination(const struct policy *policy,
                                         const struct destination *destination,
                                         const struct own_addresses *own)
{
    struct decision decision = decide_destination(policy, destination, own);
    for (size_t i = 0; i < policy_bound_count(policy); i++) {
        const struct policy *bound = policy_bound(policy, i);
        decision = apply_bound(decision, bound, decide_destination(bound, destination, own));
    }
    return decision;
}

struct decision decision_for_resolved(const struct policy *policy, const struct decision *named,
                                      const struct address *address, uint16_t port,
                                      const struct own_addresses *own)
{
    const enum address_class class = address_class_of(address, own);
    const struct match match = match_ranges(policy, address, port, class);
    const bool private_allowed = class == ADDRESS_CLASS_PRIVATE && named->private_ok;
    const struct decision decision = decide(&match, private_allowed ? ADDRESS_CLASS_PUBLIC : class);
    if (decision.reason == REASON_DENY_RULE || decision.reason == REASON_GUARDED_ADDRESS)
        return decision;
    return *named;
}

struct rule_list {
    const struct rule **items;
    size_t count;
};

static void add_to_list(const struct rule *rule, void *context)
{
    struct rule_list *list = context;
    list->items = memory_grow(list->items, list->count, sizeof(const struct rule *));
    list->items[list->count++] = rule;
}

/* If the deny rules in the list together cover all of `ports`, returns one of them; else NULL. */
static const struct rule *find_denial_of_ports(const struct rule_list *list,
                                               struct port_range ports)
{
    for (size_t i = 0; i < list->count;) {
        const struct rule *rule = list->items[i++];
        const struct port_range *denied =
            rule_blocks(rule) ? rule_find_port(rule, ports.low) : NULL;
        if (!denied)
            continue;
        if (denied->high >= ports.high)
            return rule;
        ports.low = (uint16_t)(denied->high + 1);
        i = 0;
    }
    return NULL;
}

static struct decision decide_name(const struct policy *policy, const struct host *name)
{
    if (host_is_localhost(name))
        return decide(&(struct match){0}, ADDRESS_CLASS_LOOPBACK);
    struct rule_list list = {0};
    policy_visit_name(policy, name->text, add_to_list, &list);

    struct match match = {.deny = find_denial_of_ports(&list, (struct port_range){1, UINT16_MAX})};
    for (size_t i = 0; i < list.count && !match.allow; i++) {
        const struct rule *rule = list.items[i];
        for (size_t j = 0; j < rule->port_count && !rule->deny; j++) {
            if (!find_denial_of_ports(&list, rule->ports[j]))
                match.allow = rule;
        }
    }
    free(list.items);
    return decide(&match, ADDRESS_CLASS_PUBLIC);
}

struct decision decision_for_name(const struct policy *policy, const struct host *name)
{
    struct decision decision = decide_name(policy, name);
    for (size_t i = 0; i < policy_bound_count(policy); i++) {
        const struct policy *bound = policy_bound(policy, i);
        decision = apply_bound(decision, bound, decide_name(bound, name));
    }
    return decision;
}
