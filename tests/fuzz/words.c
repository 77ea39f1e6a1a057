/* The value of `args`, which a project's settings can supply. */
#include "launcher/util/words.h"
#include "tests/fuzz/fuzz.h"

FUZZ(input)
{
    AUTO_FREE char *text = memory_format("%.*s", (int)input.length, input.length ? input.data : "");
    AUTO_STRINGS struct strings words = {0};
    REQUIRE(words_split(text, &words, NULL) || words.count == 0);

    /* In single quotes, any text is one word. */
    AUTO_FREE char *inner = memory_replaced(text, "'", "'\\''");
    AUTO_FREE char *quoted = memory_format("'%s'", inner);
    AUTO_STRINGS struct strings one = {0};
    REQUIRE(words_split(quoted, &one, NULL));
    REQUIRE(one.count == 1 && strcmp(one.items[0], text) == 0);
}
