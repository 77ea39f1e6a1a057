#include "allowlist/decision.h"
#include "tests/unit/support.h"

static struct decision decide(const struct policy *policy, const char *text)
{
    const struct destination destination = destination_of(text);
    return destination.port ? decision_for_destination(policy, &destination, NULL)
                            : decision_for_name(policy, &destination.host);
}

TEST(decision, follows_the_grammar)
{
    /* A destination without a port is a DNS question. */
    static const struct {
        const char *rules, *allowed, *refused, *reason;
    } CASES[] = {
        {"a.test", "a.test:80", "a.test:22", "not-listed"},
        {"a.test", "A.test.:443", "x.a.test:443", "not-listed"},
        {".a.test", "a.test:443", "xa.test:443", "not-listed"},
        {".a.test", "y.x.a.test:443", "a.test.b.test:443", "not-listed"},
        {"*.a.test", "x.a.test:443", "a.test:443", "not-listed"},
        {"a.test:8000-8100", "a.test:8100", "a.test:8101", "not-listed"},
        {"x.a.test\n!*.a.test\na.test", "a.test:443", "x.a.test:443", "deny-rule"},
        {"*:*\n!a.test:22", "a.test:23", "a.test:22", "deny-rule"},
        {"*\n!@pypi", "a.test:443", "pypi.org:443", "deny-rule"},
        {"@default", "pypi.org:443", "example.org:443", "not-listed"},
        {"[2001:db8::1]:443", "[2001:db8::1]:443", "[2001:db8::2]:443", "not-listed"},
        {"*", "203.0.113.7:443", "10.0.0.1:443", "guarded-address"},
        {"*", "notlocalhost:80", "a.localhost:80", "guarded-address"},
        {"10.1.0.0/16:5432", "10.1.2.3:5432", "10.2.0.1:5432", "guarded-address"},
        {"0.0.0.0/0", "10.0.0.1:80", "127.0.0.1:80", "guarded-address"},
        {"::/0", "[64:ff9b::192.0.2.1]:80", "[64:ff9b::10.0.0.1]:80", "guarded-address"},
        {"*\n!192.0.2.1", "[2002:c000:202::]:80", "[2002:c000:201::]:80", "deny-rule"},
        {"a.test:22", "a.test", "b.test", "not-listed"},
        {"*", "a.test", "localhost", "guarded-address"},
        {".test\n!a.test:80\n!b.test:80,443", "a.test", "b.test", "not-listed"},
        {".test:*\n!b.test:101-65535\n!.test:1-100", "a.test", "b.test", "deny-rule"},
    };
    for (EACH(row, CASES)) {
        AUTO_POLICY struct policy *policy = policy_of(row->rules);
        expect_text(decision_verdict_name(decide(policy, row->allowed).reason), "allow",
                    row->rules);
        const enum reason reason = decide(policy, row->refused).reason;
        expect_text(decision_verdict_name(reason), "deny", row->rules);
        expect_text(decision_reason_name(reason), row->reason, row->rules);
    }
}

TEST(decision, guards_what_a_name_resolves_to)
{
    static const struct {
        const char *rules, *allowed, *refused, *reason;
    } CASES[] = {
        {"a.test", "203.0.113.7", "10.0.0.1", "guarded-address"},
        {"*", "2001:db8::1", "fd00::1", "guarded-address"},
        {"a.test\na.test:22 private", "203.0.113.7", "10.0.0.1", "guarded-address"},
        {"a.test private", "10.0.0.1", "127.0.0.1", "guarded-address"},
        {"a.test private", "100.64.0.1", "100.100.100.200", "guarded-address"},
        {"a.test private", "fd00::1", "fe80::1", "guarded-address"},
        {"a.test private", "10.0.0.8", "10.0.0.7", "guarded-address"},
        {"a.test\n10.1.0.0/16", "10.1.0.1", "10.2.0.1", "guarded-address"},
        {"a.test\n10.1.0.0/16\n10.2.0.0/16:22", "64:ff9b::10.1.0.1", "10.2.0.1", "guarded-address"},
        {"a.test\n0.0.0.0/0", "10.0.0.7", "0.0.0.0", "guarded-address"},
        {"a.test\n!203.0.113.0/24", "192.0.2.1", "64:ff9b::203.0.113.7", "deny-rule"},
        {"a.test private\n!10.1.0.0/16", "10.2.0.1", "10.1.0.1", "deny-rule"},
    };
    struct address mine = address_of("10.0.0.7");
    const struct own_addresses own = {.items = &mine, .count = 1};
    for (EACH(row, CASES)) {
        AUTO_POLICY struct policy *policy = policy_of(row->rules);
        const struct decision named = decide(policy, "a.test:443");
        const struct address good = address_of(row->allowed), bad = address_of(row->refused);
        const struct decision allowed = decision_for_resolved(policy, &named, &good, 443, &own);
        const struct decision refused = decision_for_resolved(policy, &named, &bad, 443, &own);
        cr_expect(allowed.reason == REASON_RULE && allowed.rule == named.rule, "%s", row->rules);
        expect_text(decision_reason_name(refused.reason), row->reason, row->refused);
    }
}

TEST(decision, every_reason_has_a_name_of_its_own)
{
    for (enum reason a = 0; a < REASON_COUNT; a++) {
        cr_assert(decision_reason_name(a), "reason %d", a);
        for (enum reason b = 0; b < a; b++)
            cr_expect_str_neq(decision_reason_name(a), decision_reason_name(b));
    }
}

TEST(decision, finds_each_rule_of_a_long_list)
{
    enum { PAIRS = 3000 };
    AUTO_BUFFER struct buffer text = {0};
    for (unsigned i = 0; i < PAIRS; i++)
        buffer_format(&text, "h%u.test\n2001:db8:%x::/48\n", i, i);
    buffer_add(&text, "", 1);
    AUTO_POLICY struct policy *policy = policy_of(buffer_bytes(&text).data);
    for (unsigned line = 1; line <= 2 * PAIRS + 2; line++) {
        AUTO_FREE char *place =
            memory_format(line % 2 ? "h%u.test:80" : "[2001:db8:%x::1]:80", (line - 1) / 2);
        const struct rule *rule = decide(policy, place).rule;
        cr_assert(line > 2 * PAIRS ? !rule : rule && rule->line == line, "%s", place);
    }
}

/*
 * The reference matcher. It scans every rule and shares no code with the real one: what a target
 * covers is written out by hand, as one mark for each of HOSTS, and likewise for PORTS.
 */
static const char *const HOSTS[] = {"a.test",      "x.a.test",  "y.x.a.test",  "xa.test",
                                    "example.org", "192.0.2.1", "192.0.2.200", "[2001:db8::1]",
                                    "10.1.0.1",    "10.2.0.1"};
enum { FIRST_ADDRESS = 5, FIRST_PRIVATE = 8, MAX_RULES = 10 };
static const uint16_t PORTS[] = {1, 22, 80, 81, 443, 444, 65535};

struct piece {
    const char *text, *covers;
};

static const struct piece TARGETS[] = {
    {"*", "xxxxxxxxxx"},
    {"a.test", "x........."},
    {".a.test", "xxx......."},
    {"*.a.test", ".xx......."},
    {"x.a.test", ".x........"},
    {"*.x.a.test", "..x......."},
    {".test", "xxxx......"},
    {"*.org", "....x....."},
    {"192.0.2.1", ".....x...."},
    {"192.0.2.0/24", ".....xx..."},
    {"192.0.2.128/25", "......x..."},
    {"0.0.0.0/0", ".....xx.xx"},
    {"[2001:db8::]/32", ".......x.."},
    {"10.1.0.0/16", "........x."},
    {"10.0.0.0/8", "........xx"},
};
static const struct piece PORT_LISTS[] = {
    {"", "..x.x.."},
    {":*", "xxxxxxx"},
    {":22", ".x....."},
    {":443", "....x.."},
    {":1-80", "xxx...."},
    {":81-443", "...xx.."},
    {":444-65535,22", ".x...xx"},
    {":81-65535", "...xxxx"},
};

struct model {
    struct piece target, ports;
    bool deny, raw, private_ok;
};

static struct model random_model(void)
{
    struct model rule = {.target = PICK(TARGETS)};
    rule.ports = PICK(PORT_LISTS);
    rule.deny = random_below(4) == 0;
    rule.raw = !rule.deny && random_below(3) == 0;
    rule.private_ok = !rule.deny && strcmp(rule.target.text, "*") != 0 && random_below(3) == 0;
    return rule;
}

static bool covers(const struct model *rule, size_t host, size_t port)
{
    if (!rule->deny && host >= FIRST_PRIVATE && strcmp(rule->target.text, "*") == 0)
        return false;
    return rule->target.covers[host] == 'x' &&
           (rule->ports.covers[port] == 'x' || (rule->deny && !*rule->ports.text));
}

static struct decision reference(const struct model *rules, size_t count, size_t host, size_t port)
{
    struct decision result = {.reason = host >= FIRST_PRIVATE ? REASON_GUARDED_ADDRESS
                                                              : REASON_NOT_LISTED};
    for (const struct model *rule = rules; rule < rules + count; rule++) {
        if (!covers(rule, host, port))
            continue;
        if (rule->deny)
            return (struct decision){.reason = REASON_DENY_RULE};
        result.reason = REASON_RULE;
        result.raw |= rule->raw;
        result.private_ok |= rule->private_ok;
    }
    return result;
}

static void expect_like_reference(const struct model *rules, size_t count)
{
    char text[MAX_RULES * 64] = "";
    for (const struct model *rule = rules; rule < rules + count; rule++)
        sprintf(strchr(text, '\0'), "%s%s%s%s%s\n", rule->deny ? "!" : "", rule->target.text,
                rule->ports.text, rule->raw ? " raw" : "", rule->private_ok ? " private" : "");
    AUTO_POLICY struct policy *policy = policy_of(text);
    for (size_t host = 0; host < COUNT_OF(HOSTS); host++) {
        struct destination to = {.host = host_of(HOSTS[host])};
        bool on_some_port = false;
        for (size_t port = 0; port < COUNT_OF(PORTS); port++) {
            to.port = PORTS[port];
            const struct decision want = reference(rules, count, host, port);
            const struct decision got = decision_for_destination(policy, &to, NULL);
            const bool by_rule = want.reason == REASON_RULE || want.reason == REASON_DENY_RULE;
            cr_assert(got.reason == want.reason && got.raw == want.raw &&
                          got.private_ok == want.private_ok,
                      "%s:%u under\n%s", HOSTS[host], to.port, text);
            cr_assert(by_rule ? got.rule && covers(&rules[got.rule->line - 1], host, port) &&
                                    got.rule->deny == (want.reason == REASON_DENY_RULE)
                              : !got.rule,
                      "the rule for %s:%u under\n%s", HOSTS[host], to.port, text);
            on_some_port |= want.reason == REASON_RULE;
        }
        if (host < FIRST_ADDRESS)
            cr_assert(decision_allows(decision_for_name(policy, &to.host).reason) == on_some_port,
                      "the name %s under\n%s", HOSTS[host], text);
    }
}

TEST(decision, agrees_with_a_linear_matcher_in_any_order)
{
    for (int round = 0; round < 400; round++) {
        struct model rules[MAX_RULES];
        const unsigned count = random_below(MAX_RULES + 1);
        for (unsigned i = 0; i < count; i++)
            rules[i] = random_model();
        for (int order = 0; order < 3; order++) {
            expect_like_reference(rules, count);
            for (unsigned i = 1; i < count; i++) {
                struct model *other = &rules[random_below(i + 1)];
                const struct model moved = *other;
                *other = rules[i];
                rules[i] = moved;
            }
        }
    }
}

static void add_bound(struct policy *policy, const char *text)
{
    cr_assert(file_add_text(policy_add_bound(policy), reader_of(text), "bound", NULL));
}

TEST(decision, a_destination_must_be_within_every_bound)
{
    static const struct {
        const char *destination, *reason;
        bool raw;
    } CASES[] = {
        {"a.test:443", "rule", false},         {"r.test:443", "rule", true},
        {"b.test:443", "outside-only", false}, {"b.test", "outside-only", false},
        {"c.org:443", "outside-only", false},  {"d.test:443", "deny-rule", false},
        {"n.test:443", "not-listed", false},   {"10.0.0.1:443", "outside-only", false},
    };
    AUTO_POLICY struct policy *policy =
        policy_of("a.test raw\nr.test raw\nb.test\nc.org\n!d.test\n10.0.0.1");
    add_bound(policy, ".test raw");
    add_bound(policy, "a.test\nr.test raw\nn.test\nc.org");
    for (EACH(row, CASES)) {
        const struct decision decision = decide(policy, row->destination);
        expect_text(decision_reason_name(decision.reason), row->reason, row->destination);
        cr_expect(decision.raw == row->raw, "%s", row->destination);
    }
}
