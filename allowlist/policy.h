/*
 * The rules in force, indexed so that the time to find a host's rules does not depend on how many
 * rules there are.
 *
 * Each line of an allowlist is parsed into a rule and added to a policy. A decision visits the
 * rules that cover a destination: a deny rule wins, and the address guard refuses addresses that
 * are not public unless a rule allows them. Nothing in allowlist/ opens a socket.
 *
 *   address, host         validated addresses, ranges, names and ports
 *   address_class         the address guard's classes
 *   rule                  the grammar of one line
 *   request_pattern       the grammar and matching of `methods=` and `path=`
 *   preset, file          the built-in lists and the user's files
 *   decision              allows or refuses a destination
 *   requests/match        allows or refuses a single HTTP request
 *   advice                explains a refusal, and suggests a rule
 *   edit, lint            change an allowlist, and warn about its rules
 *   serialize, host_set   a policy as bytes, and a plain set of hosts
 */
#pragma once

#include "allowlist/rule.h"

enum { POLICY_MAX_RULES = 500000 };

struct policy;

#define AUTO_POLICY __attribute__((cleanup(policy_auto_free)))

struct policy *policy_new(void);
void policy_free(struct policy *policy);
void policy_auto_free(struct policy *const *policy);

/*
 * Takes ownership of a parsed rule, even on failure. A preset adds its rules, and a blank line adds
 * nothing.
 */
bool policy_add(struct policy *policy, struct rule *rule, const char *source, unsigned line,
                struct error *error);

/* Tells whether the policy has a rule with the same canonical spelling. */
bool policy_contains(const struct policy *policy, const struct rule *rule);

/*
 * A bound is a second policy, from the key `only`. It allows nothing itself, but what it does not
 * allow is refused. The functions below leave bounds out, except policy_inspects().
 */
struct policy *policy_add_bound(struct policy *policy);
size_t policy_bound_count(const struct policy *policy);
const struct policy *policy_bound(const struct policy *policy, size_t index);

/* Tells whether any rule needs requests to be inspected. */
bool policy_inspects(const struct policy *policy);

/* Returns the first rule that needs inspection, or NULL. */
const struct rule *policy_first_inspecting(const struct policy *policy);

/*
 * These give the rules in the order they were added. A pointer is valid until the policy changes.
 */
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
