#include "allowlist/advice.h"
#include "tests/unit/support.h"

TEST(advice, gives_the_exact_command_or_none)
{
    static const struct {
        const char *to;
        enum reason reason;
        enum address_class address_class;
        const char *command;
    } CASES[] = {
        {"a.test", REASON_NOT_LISTED, ADDRESS_CLASS_PUBLIC, "sbx-net allow a.test"},
        {"a.test:443", REASON_NOT_LISTED, ADDRESS_CLASS_PUBLIC, "sbx-net allow a.test"},
        {"a.test:22", REASON_NOT_LISTED, ADDRESS_CLASS_PUBLIC, "sbx-net allow a.test:22"},
        {"[2001:db8::1]:22", REASON_NOT_LISTED, ADDRESS_CLASS_PUBLIC,
         "sbx-net allow '[2001:db8::1]:22'"},
        {"a.test:22", REASON_GUARDED_ADDRESS, ADDRESS_CLASS_PRIVATE,
         "sbx-net allow 'a.test:22 private'"},
        {"10.0.0.1:22", REASON_GUARDED_ADDRESS, ADDRESS_CLASS_PRIVATE, "sbx-net allow 10.0.0.1:22"},
        {"a.test:443", REASON_PROTOCOL, ADDRESS_CLASS_PUBLIC, "sbx-net allow 'a.test:443 raw'"},
        {"a.test:22", REASON_PROTOCOL, ADDRESS_CLASS_PUBLIC, "none"},
        {"a.test:80", REASON_GUARDED_ADDRESS, ADDRESS_CLASS_METADATA, "none"},
        {"a.test:80", REASON_GUARDED_ADDRESS, ADDRESS_CLASS_LOOPBACK, "none"},
        {"a.test:80", REASON_DENY_RULE, ADDRESS_CLASS_PUBLIC, "none"},
        {"a.test:443", REASON_SNI_MISMATCH, ADDRESS_CLASS_PUBLIC, "none"},
    };
    for (EACH(row, CASES)) {
        const struct refusal refusal = {.destination = destination_of(row->to),
                                        .reason = row->reason,
                                        .address_class = row->address_class};
        char command[ADVICE_TEXT_SIZE];
        char needed[RULE_TEXT_SIZE];
        const bool advised = advice_rule(&refusal, needed);
        if (advised)
            advice_command(needed, command);
        expect_text(advised ? command : "none", row->command, row->to);
    }
}

TEST(advice, the_suggested_rule_lifts_the_refusal)
{
    static const char *const CASES[] = {"a.test:80",
                                        "a.test:22",
                                        "192.0.2.1:443",
                                        "10.0.0.1:5432",
                                        "[2001:db8::1]:443",
                                        "[2001:db8::1]:22",
                                        "[fd00::1]:80",
                                        "[::ffff:10.0.0.1]:80",
                                        "[64:ff9b::10.0.0.1]:443",
                                        "[2002:a00:1::1]:22"};
    AUTO_POLICY struct policy *empty = policy_of("");
    for (EACH(text, CASES)) {
        const struct destination to = destination_of(*text);
        const struct decision before = decision_for_destination(empty, &to, NULL);
        const struct refusal refusal = {
            .destination = to, .reason = before.reason, .address_class = before.address_class};
        char rule[RULE_TEXT_SIZE];
        cr_assert(!decision_allows(before.reason) && advice_rule(&refusal, rule), "%s", *text);
        AUTO_POLICY struct policy *policy = policy_of(rule);
        cr_expect(decision_allows(decision_for_destination(policy, &to, NULL).reason),
                  "'%s' does not allow %s", rule, *text);
    }
}

TEST(advice, every_refusal_has_a_cause)
{
    struct refusal refusal = {.destination = destination_of("a.test:80"),
                              .address_class = ADDRESS_CLASS_PRIVATE};
    char cause[ADVICE_TEXT_SIZE];
    for (refusal.reason = 0; refusal.reason < REASON_COUNT; refusal.reason++) {
        advice_cause(&refusal, cause);
        cr_expect(cause[0] || decision_allows(refusal.reason), "%s",
                  decision_reason_name(refusal.reason));
    }
    refusal.reason = REASON_GUARDED_ADDRESS;
    advice_cause(&refusal, cause);
    expect_text(cause, "it resolves to a private address", "a name");
    refusal.destination = destination_of("10.0.0.1:80");
    advice_cause(&refusal, cause);
    expect_text(cause, "it is a private address", "an address");
}
