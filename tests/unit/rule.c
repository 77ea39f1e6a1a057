#include "tests/unit/support.h"

static struct rule rule_of(const char *text)
{
    struct rule rule;
    struct error error;
    cr_assert(rule_parse(reader_of(text), false, &rule, &error), "%s: %s", text, error.text);
    return rule;
}

TEST(rule, means_what_the_user_meant)
{
    static const char *const CASES[][2] = {
        {"", ""},
        {" \t# only a comment", ""},
        {"\t Example.ORG.  # why", "example.org"},
        {"\u00a0example.org\u200b", "example.org"},
        {"*.Bücher.test", "*.xn--bcher-kva.test"},
        {"https://example.org/", "example.org:443"},
        {"HTTP://example.org", "example.org:80"},
        {"https://example.org:8443/", "example.org:8443"},
        {"ssh://example.org", "example.org:22"},
        {"https://[2001:db8::1]/", "[2001:db8::1]:443"},
        {"a.test:443,80", "a.test"},
        {"a.test:30,10-20,15-22,23", "a.test:10-23,30"},
        {"a.test:1-65535,22", "a.test:*"},
        {"! a.test:*", "!a.test"},
        {"!a.test:80,443", "!a.test:80,443"},
        {"a.test RAW private raw", "a.test private raw"},
        {"203.0.113.7/32", "203.0.113.7"},
        {"[2001:db8::]/32", "2001:db8::/32"},
        {"::ffff:10.1.0.0/112", "10.1.0.0/16"},
        {"@PyPI", "@pypi"},
    };
    for (EACH(row, CASES)) {
        AUTO_RULE struct rule rule = rule_of((*row)[0]);
        char text[RULE_TEXT_SIZE];
        rule_format(&rule, text);
        expect_text(text, (*row)[1], (*row)[0]);
    }
}

TEST(rule, anything_unclear_is_an_error_with_a_cause)
{
    static const struct {
        const char *bad, *cause, *good;
    } CASES[] = {
        {"https://a.test/simple", "path", "https://a.test/"},
        {"a.test/simple", "path", "a.test"},
        {"https://10.0.0.0/8", "path", "10.0.0.0/8"},
        {"gopher://a.test", "scheme", "a.test:70"},
        {"https://me@a.test/", "'@'", "https://a.test/"},
        {"a.test:0", "65535", "a.test:1"},
        {"a.test:65536", "65535", "a.test:65535"},
        {"a.test:", "ports", "a.test"},
        {"a.test:80,", "ports", "a.test:80"},
        {"a.test:90-80", "ports", "a.test:80-90"},
        {"a.test:80-", "ports", "a.test:80-80"},
        {"a.test:80, 443", "spaces", "a.test:80,443"},
        {"a.test:1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17", "at most 16",
         "a.test:1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16"},
        {"*a.test", "first label", "*.a.test"},
        {"a.*.test", "first label", "*.test"},
        {"..a.test", "empty label", ".a.test"},
        {"!", "missing", "!*"},
        {"!!a.test", "'!'", "!a.test"},
        {"a.test#why", "'#'", "a.test #why"},
        {"a.test b.test", "own line", "a.test # b.test"},
        {"!a.test raw", "no options", "a.test raw"},
        {"@pypi private", "no options", "@pypi"},
        {"* private", "public", "* raw"},
        {"@nothing", "@pypi", "!@pypi"},
        {"0x7f.1", "four numbers", "0x7f.test"},
        {".192.0.2.1", "address", "192.0.2.1"},
        {"10.1.2.3/16", "10.1.0.0/16", "10.1.0.0/16:5432"},
        {"localhost:3000", "loopback", "!localhost:3000"},
        {"*.a.localhost", "loopback", "*.notlocalhost"},
        {"127.0.0.1", "loopback", "!127.0.0.1"},
        {"127.0.0.0/8", "loopback", "0.0.0.0/0"},
        {"[::1]:80", "loopback", "[2001:db8::1]:80"},
        {"::ffff:127.0.0.1", "loopback", "::ffff:192.0.2.1"},
    };
    for (EACH(row, CASES)) {
        AUTO_RULE struct rule good = rule_of(row->good);
        AUTO_RULE struct rule bad = {0};
        struct error error = {0};
        cr_expect(good.kind != RULE_BLANK, "%s", row->good);
        cr_expect(!rule_parse(reader_of(row->bad), false, &bad, &error), "%s", row->bad);
        cr_expect(strstr(error.text, row->cause), "%s: %s", row->bad, error.text);
    }
}

TEST(rule, a_nul_or_an_endless_line_is_an_error)
{
    struct rule rule;
    cr_expect(!rule_parse(BYTES("192.0.2.1\0.test"), false, &rule, NULL));
    AUTO_BUFFER struct buffer line = {0};
    buffer_format(&line, "192.0.2.1%*s", RULE_MAX_LINE - 10, "#");
    cr_expect(rule_parse(buffer_bytes(&line), false, &rule, NULL));
    add_repeated(&line, '#', 1);
    cr_expect(!rule_parse(buffer_bytes(&line), false, &rule, NULL));
}

TEST(rule, the_deny_option_reads_as_an_exclamation_mark)
{
    AUTO_RULE struct rule rule = {0};
    cr_assert(rule_parse(BYTES("a.test"), true, &rule, NULL));
    cr_expect(rule.deny && rule_find_port(&rule, 1) && rule_find_port(&rule, 65535));
}

TEST(rule, a_typed_destination_may_be_a_url)
{
    static const char *const CASES[][2] = {
        {" A.test ", "a.test"},
        {"a.test:22", "a.test:22"},
        {"https://a.test/x@b.test?y", "a.test:443"},
        {"http://b.test:1@a.test:8080#z", "a.test:8080"},
        {"https://[2001:db8::1]/", "[2001:db8::1]:443"},
        {"a.test:22,23", "refused"},
        {"*.a.test", "refused"},
        {"https:///", "refused"},
    };
    for (EACH(row, CASES)) {
        struct destination destination;
        char text[DESTINATION_TEXT_SIZE] = "refused";
        if (rule_parse_destination((*row)[0], &destination, NULL))
            host_format_destination(&destination, text);
        expect_text(text, (*row)[1], (*row)[0]);
    }
}

static struct rule random_rule(void)
{
    static const enum rule_kind KINDS[] = {RULE_NAME, RULE_DOMAIN, RULE_SUBDOMAINS, RULE_RANGE,
                                           RULE_ANY};
    static const char *const BASES[] = {"203.0.113.255", "10.77.3.9", "2001:db8:ffff::f0f1"};
    struct rule rule = {.kind = PICK(KINDS)};
    rule.deny = random_below(3) == 0;
    rule.raw = !rule.deny && random_below(2);
    rule.private_ok = !rule.deny && rule.kind != RULE_ANY && random_below(2);
    if (rule.kind == RULE_RANGE) {
        const struct address base = address_of(PICK(BASES));
        rule.range = address_range_around(&base, random_below(address_bits(&base) + 1));
    } else if (rule.kind != RULE_ANY) {
        rule.name = memory_format("%x.test", random_below(100000));
    }
    const unsigned count = 1 + random_below(RULE_MAX_PORT_RANGES);
    for (unsigned low = 1 + random_below(100); low <= UINT16_MAX && rule.port_count < count;) {
        const unsigned end = low + (random_below(2) ? 0 : random_below(1U << random_below(20)));
        const unsigned high = end < UINT16_MAX ? end : UINT16_MAX;
        rule.ports[rule.port_count++] = (struct port_range){.low = low, .high = high};
        low = high + 2 + random_below(400);
    }
    return rule;
}

static bool same_rule(const struct rule *a, const struct rule *b)
{
    return a->kind == b->kind && a->deny == b->deny && a->raw == b->raw &&
           a->private_ok == b->private_ok && a->port_count == b->port_count &&
           memcmp(a->ports, b->ports, a->port_count * sizeof *a->ports) == 0 &&
           a->range.prefix == b->range.prefix && address_equal(&a->range.base, &b->range.base) &&
           strcmp(a->name ? a->name : "", b->name ? b->name : "") == 0;
}

TEST(rule, any_rule_parses_back_from_its_text)
{
    for (int round = 0; round < 5000; round++) {
        AUTO_RULE struct rule rule = random_rule();
        char text[RULE_TEXT_SIZE];
        rule_format(&rule, text);
        AUTO_RULE struct rule back = rule_of(text);
        cr_assert(same_rule(&rule, &back), "%s", text);
    }
}

TEST(rule, any_accepted_text_keeps_its_meaning_when_formatted)
{
    static const char *const PIECES[] = {
        "a",  "B.test", ".", "*",          "!",         ":", "80",   "443",      ",", "-", "/",
        "24", "[",      "]", "2001:db8::", "192.0.2.0", " ", " raw", "https://", "ü", "#", "@pypi"};
    unsigned accepted = 0;
    for (int round = 0; round < 30000; round++) {
        AUTO_BUFFER struct buffer line = {0};
        for (unsigned count = 1 + random_below(6); count > 0; count--)
            buffer_format(&line, "%s", PICK(PIECES));
        AUTO_RULE struct rule rule = {0};
        if (!rule_parse(buffer_bytes(&line), false, &rule, NULL))
            continue;
        char text[RULE_TEXT_SIZE];
        rule_format(&rule, text);
        AUTO_RULE struct rule back = rule_of(text);
        cr_assert(same_rule(&rule, &back), "%s became %s", shown(buffer_bytes(&line)), text);
        accepted++;
    }
    cr_expect(accepted > 1000, "only %u lines were rules", accepted);
}
