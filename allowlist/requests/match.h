/* What the rules say about single requests, once their destination is allowed. Pure functions. */
#pragma once

#include "allowlist/advice.h"

struct inspection {
    const struct policy *policy;
    const struct destination *destination;
    const struct address *resolved; /* where a name led, or NULL */
};

struct inspected_request {
    struct reader method;
    struct reader path; /* without its query */
    bool misleading;    /* a server might take it for another request than its first line says */
};

/* Visits each rule with `methods=`, `path=` or `inspect` that applies. */
void inspection_visit(const struct inspection *inspection, policy_visitor *visit, void *context);

/* The first such rule, or NULL if traffic may pass unread. */
const struct rule *inspection_cause(const struct inspection *inspection);

/* An allowing decision has no rule if none restricts the destination. */
struct decision inspection_decide(const struct inspection *inspection,
                                  const struct inspected_request *request);

/* Writes the narrowest rule that allows a request. Fails unless that is safe to paste between
 * single quotes. */
bool inspection_advise(const struct destination *destination,
                       const struct inspected_request *request, char out[RULE_TEXT_SIZE]);
