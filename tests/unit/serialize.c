#include "allowlist/serialize.h"

#include "tests/unit/support.h"

TEST(serialize, a_policy_arrives_whole_and_a_rule_that_is_cut_short_is_refused)
{
    AUTO_POLICY struct policy *sent =
        policy_of("!@gitlab\n\n[2001:db8::]/32:22 raw\n.a.test private\n*");
    AUTO_BUFFER struct buffer bytes = {0};
    serialize_policy(sent, &bytes);
    AUTO_POLICY struct policy *received = serialize_parse_policy(buffer_bytes(&bytes));
    cr_assert(received && policy_count(received) == policy_count(sent));
    for (size_t i = 0; i < policy_count(sent); i++) {
        const struct rule *a = policy_rule(sent, i);
        const struct rule *b = policy_rule(received, i);
        char first[RULE_TEXT_SIZE];
        char second[RULE_TEXT_SIZE];
        rule_format(a, first);
        rule_format(b, second);
        expect_text(second, first, "the rule");
        cr_expect(strcmp(a->source, b->source) == 0 && a->line == b->line, "%s", first);
    }
    cr_expect(!serialize_parse_policy((struct reader){bytes.memory, bytes.length - 1}));
}
