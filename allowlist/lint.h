/* Finds rules that are valid, but probably not what was meant. */
#pragma once

#include "allowlist/policy.h"

/*
 * Returns true and fills `warning` if this rule of the policy has no effect, names an unusual
 * method, or is very broad.
 */
bool lint_rule(const struct policy *policy, const struct rule *rule, struct error *warning);
