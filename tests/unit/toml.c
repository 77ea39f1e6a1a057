#include "launcher/util/toml.h"

#include "tests/unit/support.h"

Test(toml, reads_only_a_top_level_key)
{
    static const char *const CASES[][2] = {
        {"url = \"a\"", "a"},
        {"\xef\xbb\xbf\r\n  'url'\t='a#b' # c\r\n", "a#b"},
        {"url=https://a/v1", "https://a/v1"},
        {"url = \"\"\"\na\"\"\"", "a"},
        {"# it's\nx = [ # ]\n[1],\n]\nurl = 'a'", "a"},
        {"x = \"\"\"\nurl = 'no'\n[t]\\\"\"\"\"\"\nurl = 'a'", "a"},
        {"x = 'c:\\'\nurl = 'a'", "a"},
        {"x = {\nurl = 'no'}", "(none)"},
        {"[table]\nurl = 'no'", "(none)"},
        {"# url = 'no'\nurl2 = 'no'\nurl.x = 'no'\nURL = 'no'", "(none)"},
        {"x = \"\\", "(none)"},
        {"", "(none)"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        AUTO_FREE char *value = toml_top_level_value(reader_of(CASES[i][0]), "url");
        cr_expect_str_eq(value ? value : "(none)", CASES[i][1], "%s", CASES[i][0]);
    }
}
