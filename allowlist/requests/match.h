/* What the rules say about single requests, once their destination is allowed. Pure functions. */
#pragma once

#include "allowlist/advice.h"

struct match_target {
    const struct policy *policy;
    const struct destination *destination;
    const struct address *resolved; /* where a name led, or NULL */
};

struct match_request {
    struct reader method;
    struct reader path; /* without its query */
    bool misleading;    /* a server might take it for another request than its first line says */
};

/* Visits each rule with `methods=`, `path=` or `inspect` that applies. */
void match_visit(const struct match_target *target, policy_visitor *visit, void *context);

/* The first such rule, or NULL if traffic may pass unread. */
const struct rule *match_cause(const struct match_target *target);

/* An allowing decision has no rule if none restricts the destination. */
struct decision match_decide(const struct match_target *target,
                             const struct match_request *request);

/* Writes the narrowest rule that allows a request. Fails unless that is safe to paste between
 * single quotes. */
bool match_advise(const struct destination *destination, const struct match_request *request,
                  char out[RULE_TEXT_SIZE]);
