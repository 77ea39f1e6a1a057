/*
 * Checks single HTTP requests to a destination that is already allowed. The rules for the
 * destination that have `methods=` or `path=` decide, by the matching in request_pattern.h. A
 * matching deny rule wins; otherwise, if there are allow rules with these options, one of them must
 * match. Each bound of the policy must allow the request in the same way. Everything here is a pure
 * function.
 */
#pragma once

#include "allowlist/advice.h"

struct match_target {
    const struct policy *policy;
    const struct destination *destination;
    const struct address *resolved; /* the address that a name resolved to, or NULL */
};

struct match_request {
    struct reader method;
    struct reader path; /* without its query */
    bool ambiguous;     /* a server might not act on the method and path as they are given */
};

/* Visits each rule with `methods=`, `path=` or `inspect` that applies, except in bounds. */
void match_visit(const struct match_target *target, policy_visitor *visit, void *context);

/* Returns the first rule that needs inspection, also in a bound, or NULL if no inspection is
 * needed. */
const struct rule *match_first_inspecting_rule(const struct match_target *target);

/* Decides on a request. An allowing decision has no rule if no rule restricts the destination. */
struct decision match_decide(const struct match_target *target,
                             const struct match_request *request);

/*
 * Writes the narrowest rule that allows a request. Fails unless the rule is safe to paste between
 * single quotes.
 */
bool match_advise(const struct destination *destination, const struct match_request *request,
                  char out[RULE_TEXT_SIZE]);
