/* Explains a refusal: why it happened, and which rule would allow the destination. */
#pragma once

#include "allowlist/decision.h"

enum { ADVICE_TEXT_SIZE = RULE_TEXT_SIZE + 32 };

struct refusal {
    struct destination destination; /* port 0: only the name was looked up */
    enum reason reason;
    enum address_class address_class;
    bool of_request; /* only one request was refused; others to the destination may pass */
};

/* Writes a clause such as "it is not on the allowlist". */
void advice_cause(const struct refusal *refusal, char out[ADVICE_TEXT_SIZE]);

/* Writes the rule that names just this destination. Ports 80 and 443 go together. */
void advice_plain_rule(const struct destination *destination, char out[RULE_TEXT_SIZE]);

/* Writes the same rule with `read-only`. */
void advice_read_only_rule(const struct destination *destination, char out[RULE_TEXT_SIZE]);

/* Tells whether a destination was refused only because no rule names it. */
bool advice_is_unlisted(enum reason reason);

/*
 * Writes the rule that would allow the destination. Fails if no rule helps, or if none should be
 * suggested.
 */
bool advice_rule(const struct refusal *refusal, char out[RULE_TEXT_SIZE]);

/*
 * Writes the `sbx-net allow` command, quoted for a shell, for a rule from advice_rule or
 * suggest_rule.
 */
void advice_command(const char *rule, char out[ADVICE_TEXT_SIZE]);
