/*
 * Allowlists. The proxy gets exactly the rules that were written, and an edit keeps a list valid.
 */
#include "allowlist/decision.h"
#include "allowlist/edit.h"
#include "allowlist/file.h"
#include "allowlist/lint.h"
#include "allowlist/serialize.h"
#include "tests/fuzz/fuzz.h"

static void compare(const struct policy *first, const struct policy *second, size_t index)
{
    const struct rule *rule = policy_rule(first, index);
    char texts[2][RULE_TEXT_SIZE];
    rule_format(rule, texts[0]);
    rule_format(policy_rule(second, index), texts[1]);
    REQUIRE(strcmp(texts[0], texts[1]) == 0 && fuzz_is_harmless(reader_of(texts[0])));
    lint_rule(first, rule, &(struct error){""});

    struct destination destination = {host_from_address(&rule->range.base), rule->ports[0].low};
    if (rule->name)
        REQUIRE(host_parse(reader_of(rule->name), &destination.host, NULL));
    const enum reason reason = decision_for_destination(first, &destination, NULL).reason;
    REQUIRE(reason == decision_for_destination(second, &destination, NULL).reason);
    REQUIRE(!rule_blocks(rule) || rule->kind == RULE_SUBDOMAINS || reason == REASON_DENY_RULE);
}

FUZZ(input)
{
    struct error error;
    AUTO_FREE char *typed = memory_checked(strndup(input.data, input.length));
    rule_parse_destination(typed, &(struct destination){0}, &error);
    AUTO_POLICY struct policy *policy = policy_new();
    if (!file_add_text(policy, input, "list", &error))
        return;
    AUTO_BUFFER struct buffer packed = {0};
    serialize_policy(policy, &packed);
    AUTO_POLICY struct policy *copy = serialize_parse_policy(buffer_bytes(&packed));
    REQUIRE(copy && policy_count(copy) == policy_count(policy));
    for (size_t i = 0; i < policy_count(policy) && i < 32; i++)
        compare(policy, copy, i);

    AUTO_EDIT struct edit edit = {.source = "list"};
    AUTO_BUFFER struct buffer after = {0};
    AUTO_POLICY struct policy *edited = policy_new();
    memory_strings_add(&edit.rules, "added.test");
    REQUIRE(edit_apply(input, &after, &edit, &error));
    REQUIRE(file_add_text(edited, buffer_bytes(&after), "list", &error));
    REQUIRE(policy_count(edited) == policy_count(policy) + edit.changed.count);
}
