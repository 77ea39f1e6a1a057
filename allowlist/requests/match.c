#include "allowlist/requests/match.h"

#include "allowlist/request_pattern.h"

#include <ctype.h>
#include <stdio.h>

struct filter {
    uint16_t port;
    bool deny_only;
    bool skips_presets;
    policy_visitor *visit;
    void *context;
};

/* A preset must not narrow a host that the user has allowed whole, by name. */
static void note_plain_rule(const struct rule *rule, void *context)
{
    struct filter *filter = context;
    filter->skips_presets |= !rule->deny && !rule_restricts(rule) && !rule_is_from_preset(rule) &&
                             rule->kind != RULE_ANY && rule_find_port(rule, filter->port);
}

static void visit_if_inspecting(const struct rule *rule, void *context)
{
    const struct filter *filter = context;
    if (filter->skips_presets && !rule->deny && rule_is_from_preset(rule))
        return;
    if (rule_inspects(rule) && rule_find_port(rule, filter->port) &&
        (rule->deny || !filter->deny_only))
        filter->visit(rule, filter->context);
}

static void visit_address(const struct policy *policy, const struct address *address,
                          struct filter *filter)
{
    const struct address unwrapped = address_unwrapped(address);
    policy_visit_address(policy, &unwrapped, visit_if_inspecting, filter);
    if (!address_equal(&unwrapped, address))
        policy_visit_address(policy, address, visit_if_inspecting, filter);
}

void match_visit(const struct match_target *target, policy_visitor *visit, void *context)
{
    const struct policy *policy = target->policy;
    const struct host *host = &target->destination->host;
    struct filter filter = {target->destination->port, false, false, visit, context};
    if (!policy_inspects(policy))
        return;
    if (host->is_address) {
        visit_address(policy, &host->address, &filter);
        filter.deny_only = address_class_of(&host->address, NULL) != ADDRESS_CLASS_PUBLIC;
        policy_visit_any(policy, visit_if_inspecting, &filter);
        return;
    }
    policy_visit_name(policy, host->text, note_plain_rule, &filter);
    policy_visit_name(policy, host->text, visit_if_inspecting, &filter);
    if (target->resolved) {
        /*
         * A range rule that exempts the resolved address from the address guard brings its own
         * restrictions. For a public address, only deny rules apply.
         */
        filter.deny_only = address_class_of(target->resolved, NULL) == ADDRESS_CLASS_PUBLIC;
        visit_address(policy, target->resolved, &filter);
    }
}

static void keep_first(const struct rule *rule, void *context)
{
    const struct rule **first = context;
    if (!*first)
        *first = rule;
}

static struct match_target target_in_bound(const struct match_target *target, size_t index)
{
    return (struct match_target){policy_bound(target->policy, index), target->destination,
                                 target->resolved};
}

const struct rule *match_first_inspecting_rule(const struct match_target *target)
{
    const struct rule *first = NULL;
    match_visit(target, keep_first, &first);
    for (size_t i = 0; i < policy_bound_count(target->policy) && !first; i++) {
        const struct match_target bound = target_in_bound(target, i);
        match_visit(&bound, keep_first, &first);
    }
    return first;
}

/* The first rule of each kind that applies to a request. */
struct matches {
    const struct match_request *request;
    const struct rule *ambiguous; /* cannot be checked, as servers differ on the request */
    const struct rule *denying;
    const struct rule *restricting; /* an allow rule, whether or not the request matches */
    const struct rule *allowing;
};

static void check_rule(const struct rule *rule, void *context)
{
    struct matches *matches = context;
    const struct match_request *request = matches->request;
    const enum request_pattern_use use =
        rule->deny ? REQUEST_PATTERN_TO_DENY : REQUEST_PATTERN_TO_ALLOW;
    if (!rule_restricts(rule))
        return;
    if (!rule->deny)
        keep_first(rule, &matches->restricting);
    if (request->ambiguous || (rule->path && !request_pattern_can_check(request->path)))
        keep_first(rule, &matches->ambiguous);
    else if ((!rule->methods || request_pattern_has_method(rule->methods, request->method, use)) &&
             (!rule->path || request_pattern_matches_path(rule->path, request->path, use)))
        keep_first(rule, rule->deny ? &matches->denying : &matches->allowing);
}

static struct decision decide(const struct match_target *target,
                              const struct match_request *request)
{
    struct matches matches = {.request = request};
    match_visit(target, check_rule, &matches);
    if (matches.denying)
        return (struct decision){.reason = REASON_DENY_RULE, .rule = matches.denying};
    if (matches.ambiguous)
        return (struct decision){.reason = REASON_AMBIGUOUS, .rule = matches.ambiguous};
    if (matches.restricting && !matches.allowing)
        return (struct decision){.reason = REASON_RESTRICTED, .rule = matches.restricting};
    return (struct decision){.reason = REASON_RULE, .rule = matches.allowing};
}

struct decision match_decide(const struct match_target *target, const struct match_request *request)
{
    for (size_t i = 0; i < policy_bound_count(target->policy); i++) {
        const struct match_target bound = target_in_bound(target, i);
        struct decision decision = decide(&bound, request);
        if (decision.reason == REASON_RESTRICTED)
            decision.reason = REASON_OUTSIDE_ONLY;
        if (!decision_allows(decision.reason))
            return decision;
    }
    return decide(target, request);
}

static bool is_safe_to_quote(struct reader text)
{
    for (uint8_t c; reader_u8(&text, &c);) {
        if (!isalnum(c) && !reader_contains(reader_of("/._-~@%+:"), (char)c))
            return false;
    }
    return true;
}

bool match_advise(const struct destination *destination, const struct match_request *request,
                  char out[RULE_TEXT_SIZE])
{
    const struct reader method = request->method;
    const struct reader path = request->path;
    if (!is_safe_to_quote(method) || !is_safe_to_quote(path) ||
        method.length > REQUEST_PATTERN_MAX_METHODS || path.length > REQUEST_PATTERN_MAX_PATH)
        return false;
    advice_plain_rule(destination, out);
    const size_t used = strlen(out);
    snprintf(out + used, RULE_TEXT_SIZE - used, " methods=%.*s path=%.*s", (int)method.length,
             method.data, (int)path.length, path.data);
    AUTO_RULE struct rule rule;
    return rule_parse(reader_of(out), false, &rule, NULL);
}
