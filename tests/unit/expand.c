#include "launcher/util/expand.h"

#include "tests/unit/support.h"

TEST(expand, rest_is_what_stays_as_written)
{
    static const char *const CASES[][2] = {
        {"~/*.pem", "/*.pem"}, {"~*", "~*"}, {"${A:-${B}/*}/?", "/?"}, {"${A", "${A"}, {"~", ""}};
    for (EACH(row, CASES))
        expect_text(expand_rest((*row)[0]), (*row)[1], (*row)[0]);
}

TEST(expand, replaces_only_the_start)
{
    static const char *const CASES[][2] = {
        {"~", "/my home"},
        {"~/a/~", "/my home/a/~"},
        {"~other/a", "~other/a"},
        {"${SET}/a", "/one/a"},
        {"${EMPTY:-~/b}/a", "/my home/b/a"},
        {"${UNSET:-${SET:-x}/b}/a", "/one/b/a"},
        {"${UNSET}/a", "nothing"},
        {"a/${SET}", "a/${SET}"},
    };
    setenv("SET", "/one:/two", true);
    setenv("EMPTY", "", true);
    for (EACH(row, CASES)) {
        AUTO_FREE char *got = expand_start((*row)[0], "/my home");
        expect_text(got ? got : "nothing", (*row)[1], (*row)[0]);
    }
}
