#include "allowlist/requests/match.h"
#include "allowlist/request_pattern.h"
#include "allowlist/requests/suggest.h"
#include "tests/unit/support.h"

static const char *reason_for(const char *rules, const char *method, const char *path)
{
    AUTO_POLICY struct policy *policy = policy_of(rules);
    const struct destination destination = destination_of("a.test:443");
    const struct address resolved = address_of("10.0.0.1");
    const enum reason reason = decision_for_destination(policy, &destination, NULL).reason;
    const struct match_request request = {.method = reader_of(method), .path = reader_of(path)};
    return decision_reason_name(
        reason != REASON_RULE
            ? reason
            : match_decide(&(struct match_target){policy, &destination, &resolved}, &request)
                  .reason);
}

TEST(match, rules_add_up_and_broader_ones_lift_nothing)
{
    static const char *const ROWS[][4] = {
        {"a.test inspect", "POST", "/../x", "rule"},
        {"a.test methods=GET", "GET", "/../x", "rule"},
        {"a.test methods=GET", "get", "/", "restricted"},
        {"a.test methods=GET\na.test\n.test\n*", "POST", "/", "restricted"},
        {"a.test methods=GET\na.test inspect", "POST", "/", "restricted"},
        {"a.test methods=GET path=/a\na.test methods=POST path=/b", "POST", "/a", "restricted"},
        {"a.test methods=GET path=/a\na.test methods=POST path=/b", "POST", "/b", "rule"},
        {"a.test:80 methods=GET\na.test", "POST", "/", "rule"},
        {"* methods=GET\na.test", "POST", "/", "restricted"},
        {"a.test\n!a.test methods=POST", "GET", "/", "rule"},
        {"a.test methods=POST\n!.test methods=POST", "post", "/", "deny-rule"},
        {"!a.test methods=POST", "GET", "/", "not-listed"},
        {"a.test\n!a.test inspect", "GET", "/", "deny-rule"},
        {"a.test\n!10.0.0.0/8 methods=POST", "POST", "/", "deny-rule"},
        {"a.test\n10.0.0.0/8 methods=GET", "POST", "/", "restricted"},
    };
    for (EACH(row, ROWS))
        expect_text(reason_for((*row)[0], (*row)[1], (*row)[2]), (*row)[3], (*row)[0]);
}

TEST(match, an_allow_rule_must_match_every_reading_and_a_deny_rule_any)
{
    static const struct {
        const char *pattern;
        const char *path;
        bool allows;
        bool denies;
    } ROWS[] = {
        {"/a/*", "/a/", true, true},
        {"/a/*", "/a/b/c", true, true},
        {"/a/*", "/a", false, true},
        {"/a/*", "/ab", false, false},
        {"/a/*", "/A/b", false, true},
        {"/a/*", "/%61/b", true, true},
        {"/a/*", "/a%2fb", false, true},
        {"/a/*", "//a/b", false, true},
        {"/a/*", "/a;x/b", false, true},
        {"/a/*", "/a/b%2Fc;d//e", true, true},
        {"/a", "/a/", false, true},
        {"/a%2Fb/*", "/a%2fb/c", true, true},
        {"/a%2Fb/*", "/a/b/c", false, true},
        {"/*.txt", "/key;.txt", false, true},
        {"/*.txt", "/key%3F.txt", false, true},
        {"/a/*/c", "/a//c", false, true},
        {"*/b*b", "/a/b", false, false},
        {"*/b*b", "/a/bb", true, true},
        {"/caf\xc3\xa9", "/caf%C3%A9", true, true},
        {"/v/*", "/v/a...b", true, true},
        {"/@acme/*", "/@acme%2fpkg", true, true},
        {"/npm/@acme/*", "/npm/@acme%2Fpkg/-/a.tgz", true, true},
        {"/@acme/*", "/@acme2%2fpkg", false, false},
        {"/@acme/*", "/@evil%2f@acme%2fpkg", false, false},
        {"/@acme/pkg/*", "/@acme%2fpkg%2fx", false, true},
        {"/a/@acme/*", "/a%2f@acme%2fpkg", false, true},
    };
    for (EACH(row, ROWS)) {
        cr_assert(request_pattern_can_check(reader_of(row->path)), "%s", row->path);
        cr_expect_eq(request_pattern_matches_path(row->pattern, reader_of(row->path),
                                                  REQUEST_PATTERN_TO_ALLOW),
                     row->allows, "%s %s", row->pattern, row->path);
        cr_expect_eq(request_pattern_matches_path(row->pattern, reader_of(row->path),
                                                  REQUEST_PATTERN_TO_DENY),
                     row->denies, "%s %s", row->pattern, row->path);
    }
}

TEST(match, ambiguous_paths_are_refused)
{
    static const char *const PATHS[] = {"*",       "/..",       "/a/./b", "/%2e%2e/", "/.%2E%2fa",
                                        "/..;x/",  "/..%20/",   "/a\\b",  "/%5c",     "/%252e",
                                        "/%",      "/%u002e",   "/%00",   "/%0a",     "/a#b",
                                        "/%c0%ae", "/%e0%80%ae"};
    for (EACH(path, PATHS))
        expect_text(reason_for("a.test path=*", "GET", *path), "ambiguous", *path);
    expect_text(reason_for("a.test path=*", "GET", "/.well-known/100%25/a%20b"), "rule", "plain");
    AUTO_BUFFER struct buffer path = {0};
    add_repeated(&path, '/', REQUEST_PATTERN_MAX_CHECKED);
    cr_expect(request_pattern_can_check(buffer_bytes(&path)));
    add_repeated(&path, '/', 1);
    cr_expect_not(request_pattern_can_check(buffer_bytes(&path)));
}

TEST(match, options_have_one_spelling_or_a_clear_error)
{
    static const char *const ROWS[][2] = {
        {"A.test PATH=/A/*  Methods=post,get,GET Inspect",
         "a.test inspect methods=GET,POST path=/A/*"},
        {"!a.test path=*/x # why", "!a.test path=*/x"},
        {"a.test methods=GET, HEAD", "without spaces"},
        {"a.test methods=", "without spaces"},
        {"a.test path=x", "starts with /"},
        {"a.test path=/x?y", "query"},
        {"a.test path=/a/../b", "servers differ"},
        {"a.test path=/a path=/b", "second rule"},
        {"a.test raw inspect", "cannot be inspected"},
        {"@npm methods=GET", "preset"},
    };
    for (EACH(row, ROWS)) {
        AUTO_RULE struct rule rule;
        struct error text;
        if (rule_parse(reader_of((*row)[0]), false, &rule, &text))
            rule_format(&rule, text.text);
        cr_expect(strstr(text.text, (*row)[1]), "%s: %s", (*row)[0], text.text);
    }
}

TEST(match, advice_is_given_only_where_a_shell_would_read_it_as_text)
{
    const struct destination destination = destination_of("a.test:443");
    char rule[RULE_TEXT_SIZE];
    cr_assert(suggest_rule(&destination,
                           &(struct match_request){.method = BYTES("PUT"), .path = BYTES("/a-b")},
                           rule));
    expect_text(rule, "a.test methods=PUT path=/a-b", "advice");
    static const char *const PATHS[] = {"/'$(x)'", "/*", "/a b", "/\033"};
    for (EACH(path, PATHS))
        cr_expect_not(suggest_rule(
            &destination, &(struct match_request){.method = BYTES("PUT"), .path = reader_of(*path)},
            rule));
}
