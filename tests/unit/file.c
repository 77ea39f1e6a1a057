#include "tests/unit/support.h"

#include <sys/stat.h>

TestSuite(file, .fini = scratch_remove);

TEST(file, layout_changes_neither_rules_nor_line_numbers)
{
    static const char *const CASES[][2] = {
        {"LF", "a.test\n\n!b.test\n"},
        {"CRLF", "a.test\r\n\r\n!b.test\r\n"},
        {"CR", "a.test\r\r!b.test\r"},
        {"mixed", "a.test\n\r!b.test\r\n"},
        {"BOM", "\ufeffa.test\r\n# note\r\n!b.test\r\n"},
        {"joined files", "a.test\n\ufeff# note\n\ufeff!b.test\n"},
        {"indented", "  a.test \n\t\n\t!b.test\t# note\n"},
        {"no last newline", "a.test\n\n!b.test"},
        {"Latin-1 comment", "a.test\n# \374ber\n!b.test\n"},
    };
    scratch_enter();
    for (EACH(row, CASES)) {
        AUTO_BUFFER struct buffer text = {0};
        AUTO_POLICY struct policy *policy = policy_new();
        struct error error;
        write_file("list", reader_of((*row)[1]));
        cr_assert(file_read("list", &text, &error) &&
                      file_add_text(policy, buffer_bytes(&text), "list", &error),
                  "%s: %s", (*row)[0], error.text);
        cr_assert(policy_count(policy) == 2, "%s", (*row)[0]);
        const struct rule *first = policy_rule(policy, 0), *second = policy_rule(policy, 1);
        expect_text(first->name, "a.test", (*row)[0]);
        expect_text(second->name, "b.test", (*row)[0]);
        cr_expect(first->line == 1 && second->line == 3 && second->deny, "%s", (*row)[0]);
    }
}

TEST(file, utf_16_is_refused_with_the_remedy)
{
    const struct reader cases[] = {BYTES("\xff\xfe*\0\n\0"), BYTES("\xfe\xff\0*\0\n"),
                                   BYTES("*\0\n\0"), BYTES("\xff\xfe")};
    AUTO_BUFFER struct buffer text = {0};
    scratch_enter();
    for (EACH(content, cases)) {
        struct error error = {0};
        write_file("list", *content);
        cr_expect(!file_read("list", &text, &error) && errno != ENOENT, "%s", shown(*content));
        cr_expect(strstr(error.text, "list: ") && strstr(error.text, "UTF-8"), "%s", error.text);
        buffer_free(&text);
    }
    write_file("list", BYTES("*\n"));
    cr_expect(file_read("list", &text, NULL));
}

TEST(file, only_a_missing_file_reads_as_missing)
{
    scratch_enter();
    write_file("empty", BYTES(""));
    write_file("huge", BYTES(""));
    cr_assert(mkdir("folder", 0700) == 0 && truncate("huge", FILE_MAX_SIZE + 1) == 0);
    static const struct {
        const char *path;
        int cause;
    } CASES[] = {{"empty", 0}, {"missing", ENOENT}, {"folder", EISDIR}, {"huge", EFBIG}};
    for (EACH(row, CASES)) {
        AUTO_BUFFER struct buffer text = {0};
        struct error error = {0};
        const int cause = file_read(row->path, &text, &error) ? 0 : errno;
        cr_expect(cause == row->cause, "%s: %s", row->path, strerror(cause));
        cr_expect(cause ? strstr(error.text, row->path) != NULL : text.length == 0, "%s",
                  row->path);
    }
}

TEST(file, one_bad_line_fails_with_its_place_and_cause)
{
    AUTO_POLICY struct policy *policy = policy_new();
    struct error error = {0};
    cr_expect(file_add_text(policy, BYTES("a.test\r\n\r\n b.test:1\r\nc.test"), "mine", &error));
    cr_expect(!file_add_text(policy, BYTES("a.test\r\n\r\n b.test:0\r\nc.test"), "mine", &error));
    cr_expect(strstr(error.text, "mine:3: 'b.test:0': ports") == error.text, "%s", error.text);
}

TEST(file, the_default_preset_is_plain_names_that_tell_their_source)
{
    AUTO_POLICY struct policy *allowed = policy_of("@default");
    AUTO_POLICY struct policy *denied = policy_of("!@default");
    cr_assert(policy_count(allowed) > 0 && policy_count(allowed) == policy_count(denied));
    for (size_t i = 0; i < policy_count(allowed); i++) {
        const struct rule *rule = policy_rule(allowed, i);
        cr_expect(rule->name && !rule->deny && !rule->private_ok && !rule->raw &&
                      rule->source[0] == '@' && policy_rule(denied, i)->deny,
                  "%s:%u", rule->source, rule->line);
    }
}
