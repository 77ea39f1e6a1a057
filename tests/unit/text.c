#include "common/text.h"
#include "tests/unit/support.h"

TEST(text, escapes_all_but_printable_ascii_and_never_cuts_an_escape)
{
    const struct {
        struct reader bytes;
        size_t size;
        const char *escaped;
    } cases[] = {
        {BYTES("a ~\"'"), 6, "a ~\"'"},
        {BYTES("abc"), 3, "ab"},
        {BYTES("abc"), 1, ""},
        {BYTES("\0\n\\\x7f\xff"), TEXT_ESCAPED_SIZE(5), "\\x00\\x0a\\x5c\\x7f\\xff"},
        {BYTES("a\nb"), 5, "a"},
        {BYTES("a\nb"), 6, "a\\x0a"},
    };
    for (EACH(row, cases)) {
        AUTO_FREE char *out = memory_zeroed(row->size);
        text_escape(row->bytes.data, row->bytes.length, out, row->size);
        expect_text(out, row->escaped, row->bytes.data);
    }
}

TEST(text, a_terminal_gets_nothing_that_it_would_act_on)
{
    static const char *const CASES[][2] = {
        {"/home/zoë/日本 a\\b", "/home/zoë/日本 a\\b"},
        {"\x1b]0;x\a\r\n\x7f", "\\x1b]0;x\\x07\\x0d\\x0a\\x7f"},
        {"\xc2\x9b", "\\xc2\\x9b"},
        {"\x9b", "\\x9b"},
        {"a\xe2\x82", "a\\xe2\\x82"},
        {"\u202ex\u202c", "\\xe2\\x80\\xaex\\xe2\\x80\\xac"},
        {"\u061c\U000e0041", "\\xd8\\x9c\\xf3\\xa0\\x81\\x81"},
        {"\u200b", "\\xe2\\x80\\x8b"},
    };
    for (EACH(row, CASES)) {
        char whole[128];
        text_for_terminal((*row)[0], whole, sizeof whole);
        expect_text(whole, (*row)[1], (*row)[0]);
        for (size_t size = 1; size <= strlen(whole); size++) {
            AUTO_FREE char *cut = memory_zeroed(size);
            text_for_terminal((*row)[0], cut, size);
            cr_expect(strlen(cut) < size && text_starts_with(whole, cut), "%s in %zu", whole, size);
        }
    }
}

TEST(text, numbers_are_plain_digits_within_their_limit)
{
    static const struct {
        const char *text;
        uint64_t max;
        bool valid;
        uint64_t value;
    } CASES[] = {
        {"0", 0, true, 0},
        {"010", 10, true, 10},
        {"11", 10, false, 0},
        {"18446744073709551615", UINT64_MAX, true, UINT64_MAX},
        {"18446744073709551616", UINT64_MAX, false, 0},
        {"184467440737095516160", UINT64_MAX, false, 0},
        {"", 9, false, 0},
        {"+1", 9, false, 0},
        {"-0", 9, false, 0},
        {" 1", 9, false, 0},
        {"1x", 999, false, 0},
    };
    for (EACH(row, CASES)) {
        uint64_t value = 0;
        cr_expect(text_to_number(row->text, strlen(row->text), row->max, &value) == row->valid &&
                      value == row->value,
                  "'%s'", row->text);
    }
}

TEST(text, copies_and_compares_within_bounds)
{
    char out[4];
    text_copy(out, sizeof out, "abcd");
    expect_text(out, "abc", "a cut copy");
    cr_expect(text_starts_with(out, "abc") && !text_starts_with(out, "abcd"));
    cr_expect(text_ends_with(out, "bc") && !text_ends_with(out, "ab") &&
              !text_ends_with(out, "xabc"));
}
