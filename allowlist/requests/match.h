/*
 * Checks single HTTP requests to a destination that is already allowed. The rules for the
 * destination that have `methods=`, `path=` or `read-only` decide, by the matching in
 * request_pattern.h. A matching deny rule wins; otherwise, if there are allow rules with these
 * options, one of them must match. Each bound of the policy must allow the request in the same way.
 * Everything here is a pure function.
 */
#pragma once

#include "allowlist/advice.h"
#include "allowlist/requests/operation.h"

struct match_target {
    const struct policy *policy;
    const struct destination *destination;
    const struct address *resolved; /* the address that a name resolved to, or NULL */
};

struct match_request {
    struct reader method;
    struct reader path; /* without its query */
    bool ambiguous;     /* a server might not act on the method and path as they are given */
    enum operation_kind operation;
    const struct operation_content *content; /* NULL if it has not been read */
};

/* Visits each rule with `methods=`, `path=` or `inspect` that applies, except in bounds. */
void match_visit(const struct match_target *target, policy_visitor *visit, void *context);

/* Returns the first rule that needs inspection, also in a bound, or NULL if no inspection is
 * needed. */
const struct rule *match_first_inspecting_rule(const struct match_target *target);

/* Tells whether a rule needs the request's content. Without it, such a rule allows nothing. */
bool match_needs_content(const struct match_target *target, const struct match_request *request);

/* Tells whether a rule with `repos=` applies, so that the repositories of ids must be learnt. */
bool match_needs_ids(const struct match_target *target);

/* Decides on a request. An allowing decision has no rule if no rule restricts the destination. */
struct decision match_decide(const struct match_target *target,
                             const struct match_request *request);
