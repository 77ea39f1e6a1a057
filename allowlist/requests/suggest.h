/* Suggests a rule for a request that was refused. */
#pragma once

#include "allowlist/requests/match.h"

/*
 * Writes the narrowest rule that allows a request. Fails unless the rule is safe to paste between
 * single quotes.
 */
bool suggest_rule(const struct destination *destination, const struct match_request *request,
                  char out[RULE_TEXT_SIZE]);
