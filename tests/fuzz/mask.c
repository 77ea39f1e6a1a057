/* The arguments of a program that the command starts under --trace, with NUL between them. */
#include "launcher/trace/mask.h"
#include "tests/fuzz/fuzz.h"

FUZZ(input)
{
    static const char SECRET[] = "a.known.value";
    AUTO_STRINGS struct strings values = {0};
    mask_add_value(&values, SECRET);
    AUTO_STRINGS struct strings words = {0};
    while (input.length > 0) {
        const struct reader item = reader_item(&input, '\0');
        AUTO_FREE char *word = memory_format("%.*s", (int)item.length, item.data);
        memory_strings_add(&words, word);
    }
    memory_strings_add(&words, SECRET);
    AUTO_STRINGS struct strings masked = mask_command(&values, &words);
    REQUIRE(masked.count == words.count);
    REQUIRE(strcmp(masked.items[masked.count - 1], MASK_TEXT) == 0);
}
