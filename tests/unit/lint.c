#include "allowlist/lint.h"

#include "tests/unit/support.h"

TEST(lint, warns_about_the_first_rule_exactly_when_it_is_dead_or_broad)
{
    static const struct {
        const char *rules;
        const char *warning; /* part of the warning, or NULL */
    } CASES[] = {
        {"a.test\n!.a.test", "denies all"},
        {"a.test\n!*.a.test", NULL},
        {"a.test\n!a.test:80", NULL},
        {".a.test\n!a.test", NULL},
        {"*.a.test\n.a.test", "covers it"},
        {".a.test\n*.a.test", NULL},
        {"a.test private\n.a.test", NULL},
        {"a.test:22\n.a.test", NULL},
        {"a.test\na.test", NULL}, /* only the second rule gets a warning */
        {"pypi.org\n@pypi", "covers it"},
        {"!a.test\n*", NULL},
        {"10.1.2.0/24\n10.1.0.0/16", "covers it"},
        {"10.1.0.0/16\n10.1.0.0/24", NULL},
        {"10.1.0.0/16\n*", NULL},
        {"10.1.0.0/16\n!*", "denies all"},
        {"*", "very broad"},
        {".org", "very broad"},
        {"*.co.uk", "very broad"},
        {"0.0.0.0/0", "very broad"},
        {"!.org", NULL},
        {"github.io", NULL},
        {"a.test methods=GET\n.a.test", NULL},
        {"a.test methods=GET\n.a.test methods=GET", "covers it"},
        {"a.test\n!a.test methods=POST", NULL},
        {"!a.test path=/x\n!a.test", "covers it"},
        {"!a.test methods=GET,PSOT", "is PSOT a typing error"},
    };
    for (EACH(row, CASES)) {
        AUTO_POLICY struct policy *policy = policy_of(row->rules);
        struct error warning = {""};
        const bool warned = lint_rule(policy, policy_rule(policy, 0), &warning);
        cr_expect(row->warning ? warned && strstr(warning.text, row->warning) : !warned, "%s: %s",
                  row->rules, warning.text);
    }
}
