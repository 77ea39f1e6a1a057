/*
 * Each rule is three fields that end in NUL: its source, its line, and its canonical spelling. A
 * lone NUL starts the rules of a bound.
 */
#include "allowlist/serialize.h"

#include "common/text.h"

#include <limits.h>

void serialize_policy(const struct policy *policy, struct buffer *out)
{
    for (size_t i = 0; i < policy_count(policy); i++) {
        const struct rule *rule = policy_rule(policy, i);
        char text[RULE_TEXT_SIZE];
        rule_format(rule, text);
        buffer_format(out, "%s%c%u%c%s%c", rule->source, '\0', rule->line, '\0', text, '\0');
    }
    for (size_t i = 0; i < policy_bound_count(policy); i++) {
        buffer_add(out, "", 1);
        serialize_policy(policy_bound(policy, i), out);
    }
}

static bool take_rule(struct reader *bytes, struct policy *policy)
{
    struct reader source;
    struct reader number;
    struct reader text;
    uint64_t line;
    struct rule rule;
    if (!reader_until(bytes, '\0', &source))
        return false;
    if (!reader_until(bytes, '\0', &number))
        return false;
    if (!reader_until(bytes, '\0', &text))
        return false;
    if (!text_to_number(number.data, number.length, UINT_MAX, &line))
        return false;
    if (!rule_parse(text, false, &rule, NULL))
        return false;
    return policy_add(policy, &rule, source.data, (unsigned)line, NULL);
}

struct policy *serialize_parse_policy(struct reader bytes)
{
    struct policy *policy = policy_new();
    for (struct policy *part = policy; bytes.length > 0;) {
        if (*bytes.data == '\0') {
            reader_take(&bytes, 1, NULL);
            part = policy_add_bound(policy);
        }
        /* A bound must have a rule, as a refusal names its first one. */
        const bool is_taken = take_rule(&bytes, part);
        if (!is_taken || (part != policy && policy_count(part) == 0)) {
            policy_free(policy);
            return NULL;
        }
    }
    return policy;
}
