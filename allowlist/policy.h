/* The rules in force, indexed so that finding those for a host does not depend on their number. */
#pragma once

#include "allowlist/rule.h"

enum { POLICY_MAX_RULES = 500000 };

struct policy;

#define AUTO_POLICY __attribute__((cleanup(policy_auto_free)))

struct policy *policy_new(void);
void policy_free(struct policy *policy);
void policy_auto_free(struct policy *const *policy);

/* Takes over a parsed rule, also on failure. A preset adds its rules and a blank line nothing. */
bool policy_add(struct policy *policy, struct rule *rule, const char *source, unsigned line,
                struct error *error);

/* Tells whether the policy has a rule with the same canonical spelling. */
bool policy_contains(const struct policy *policy, const struct rule *rule);

/* Tells whether any rule needs requests to be read. */
bool policy_inspects(const struct policy *policy);

/* The rules in the order they were added. A pointer lasts until the policy changes. */
size_t policy_count(const struct policy *policy);
const struct rule *policy_rule(const struct policy *policy, size_t index);

typedef void policy_visitor(const struct rule *rule, void *context);

/* Visits each rule that covers the name, on whatever port, most specific first; `*` is last. */
void policy_visit_name(const struct policy *policy, const char *name, policy_visitor *visit,
                       void *context);

/* Visits each address rule whose range holds the address, narrowest first. */
void policy_visit_address(const struct policy *policy, const struct address *address,
                          policy_visitor *visit, void *context);

/* Visits each `*` rule. */
void policy_visit_any(const struct policy *policy, policy_visitor *visit, void *context);
