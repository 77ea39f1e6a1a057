#include "allowlist/requests/match.h"

#include "allowlist/protocol_pattern.h"
#include "allowlist/request_pattern.h"

struct filter {
    uint16_t port;
    bool deny_only;
    bool skips_presets;
    bool may_be_push;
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
    /* Pushes stay limited even so, as `strict` promises. */
    const bool is_lifted = filter->skips_presets && !rule->deny && rule_is_from_preset(rule);
    if (is_lifted && !(rule->push && filter->may_be_push))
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

static void visit_rules(const struct match_target *target, bool may_be_push, policy_visitor *visit,
                        void *context)
{
    const struct policy *policy = target->policy;
    const struct host *host = &target->destination->host;
    struct filter filter = {.port = target->destination->port,
                            .may_be_push = may_be_push,
                            .visit = visit,
                            .context = context};
    if (!policy_inspects(policy))
        return;
    if (host->is_address) {
        policy_visit_address(policy, &host->address, note_plain_rule, &filter);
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

void match_visit(const struct match_target *target, policy_visitor *visit, void *context)
{
    visit_rules(target, true, visit, context);
}

static bool may_be_push(const struct match_request *request)
{
    if (request->operation == OPERATION_READ && !request->ambiguous)
        return false;
    if (request->operation == OPERATION_LFS_BATCH || request->operation == OPERATION_LFS_UPLOAD ||
        !request_pattern_can_check(request->path))
        return true;
    return request->ambiguous || request_pattern_matches_path("*/git-receive-pack*", request->path,
                                                              REQUEST_PATTERN_TO_DENY);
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

static void visit_with_bounds(const struct match_target *target, policy_visitor *visit,
                              void *context)
{
    match_visit(target, visit, context);
    for (size_t i = 0; i < policy_bound_count(target->policy); i++) {
        const struct match_target bound = target_in_bound(target, i);
        match_visit(&bound, visit, context);
    }
}

const struct rule *match_first_inspecting_rule(const struct match_target *target)
{
    const struct rule *first = NULL;
    visit_with_bounds(target, keep_first, &first);
    return first;
}

static void note_read_only(const struct rule *rule, void *context)
{
    *(bool *)context |= rule->read_only;
}

bool match_needs_content(const struct match_target *target, const struct match_request *request)
{
    bool is_needed = false;
    if (operation_has_content(request->operation))
        visit_with_bounds(target, note_read_only, &is_needed);
    return is_needed;
}

static void note_repos(const struct rule *rule, void *context)
{
    *(bool *)context |= rule->repos != NULL;
}

bool match_needs_ids(const struct match_target *target)
{
    bool is_needed = false;
    visit_with_bounds(target, note_repos, &is_needed);
    return is_needed;
}

/* A push has a part for each ref, and a GraphQL request for each mutation. Any rule may allow each.
 */
static size_t count_parts(const struct match_request *request)
{
    const struct operation_content *content = request->content;
    const size_t count = content ? content->ref_count + content->mutations.count : 0;
    return count > 0 ? count : 1;
}

static bool allows_repository(const struct rule *rule, const struct match_request *request)
{
    return rule->push && protocol_pattern_has_repository(
                             rule->push, operation_repository(request->operation, request->path));
}

static bool allows_mutation(const struct rule *rule, const struct operation_content *content,
                            size_t part)
{
    if (!rule->mutations ||
        !protocol_pattern_has_name(rule->mutations, content->mutations.items[part]))
        return false;
    if (!rule->repos)
        return true;
    for (size_t i = 0; i < content->repositories.count; i++) {
        if (!protocol_pattern_has_repo(rule->repos, content->repositories.items[i]))
            return false;
    }
    return content->repositories.count > 0 && !content->has_unknown_id;
}

/* git's probe passes, so that the refusal comes with the push itself, where git can show it. */
static bool allows_operation(const struct rule *rule, const struct match_request *request,
                             size_t part)
{
    const struct operation_content *content = request->content;
    if (operation_has_content(request->operation) && (!content || content->is_invalid))
        return false;
    switch (request->operation) {
    case OPERATION_READ:
        return true;
    case OPERATION_LFS_UPLOAD:
        return allows_repository(rule, request);
    case OPERATION_LFS_BATCH:
        return !content->uploads || allows_repository(rule, request);
    case OPERATION_PUSH:
        return content->ref_count == 0 ||
               (allows_repository(rule, request) &&
                protocol_pattern_has_ref(rule->push, content->refs[part].name,
                                         content->refs[part].is_deletion));
    case OPERATION_GRAPHQL:
        return content->mutations.count == 0 || allows_mutation(rule, content, part);
    case OPERATION_OTHER:
        break;
    }
    return false;
}

/* The first rule of each kind that applies to a request. */
struct matches {
    const struct match_request *request;
    size_t part;
    const struct rule *ambiguous; /* cannot be checked, as servers differ on the request */
    const struct rule *denying;
    const struct rule *restricting; /* an allow rule, whether or not the request matches */
    const struct rule *allowing;
    const struct rule *allowing_by_strict;
    const struct rule *limiting_reads; /* a rule for GET that holds without `strict` too */
};

static bool covers_get(const struct rule *rule)
{
    return !rule->methods ||
           request_pattern_has_method(rule->methods, reader_of("GET"), REQUEST_PATTERN_TO_ALLOW);
}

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
    const bool is_strict = rule_source_starts(rule, STRICT_SOURCE);
    const bool is_implied = is_strict && !rule_source_starts(rule, STRICT_ALLOW_SOURCE);
    if (!rule->deny && !is_strict && covers_get(rule))
        keep_first(rule, &matches->limiting_reads);
    const struct rule **allowing = is_implied ? &matches->allowing_by_strict : &matches->allowing;
    if (request->ambiguous || (rule->path && !request_pattern_can_check(request->path)))
        keep_first(rule, &matches->ambiguous);
    else if ((!rule->methods || request_pattern_has_method(rule->methods, request->method, use)) &&
             (!rule->path || request_pattern_matches_path(rule->path, request->path, use)) &&
             (!rule->read_only || allows_operation(rule, request, matches->part)))
        keep_first(rule, rule->deny ? &matches->denying : allowing);
}

static struct decision decide_part(const struct match_target *target,
                                   const struct match_request *request, size_t part)
{
    struct matches matches = {.request = request, .part = part};
    if (policy_inspects(target->policy))
        visit_rules(target, may_be_push(request), check_rule, &matches);
    /* `strict` only narrows, so its read-only rules must not undo the user's own limit on reads. */
    if (!matches.allowing && !matches.limiting_reads)
        matches.allowing = matches.allowing_by_strict;
    if (matches.limiting_reads)
        matches.restricting = matches.limiting_reads;
    if (matches.denying)
        return (struct decision){.reason = REASON_DENY_RULE, .rule = matches.denying};
    if (matches.ambiguous)
        return (struct decision){.reason = REASON_AMBIGUOUS, .rule = matches.ambiguous};
    if (matches.restricting && !matches.allowing && request->content &&
        request->content->is_invalid)
        return (struct decision){.reason = REASON_AMBIGUOUS, .rule = matches.restricting};
    if (matches.restricting && !matches.allowing)
        return (struct decision){.reason = REASON_RESTRICTED, .rule = matches.restricting};
    return (struct decision){.reason = REASON_RULE, .rule = matches.allowing};
}

static struct decision decide(const struct match_target *target,
                              const struct match_request *request)
{
    struct decision decision = decide_part(target, request, 0);
    for (size_t part = 1; part < count_parts(request) && decision_allows(decision.reason); part++)
        decision = decide_part(target, request, part);
    return decision;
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
