/* Links from the sandbox. One that is accepted is plain text, and its question shows all of it. */
#include "launcher/terminal/link.h"
#include "common/memory.h"
#include "tests/fuzz/fuzz.h"

FUZZ(input)
{
    struct link link;
    if (!link_parse(input, &link, NULL))
        return;
    REQUIRE(reader_equals(input, reader_of(link.url)) && reader_starts_with(input, "http"));
    for (const char *c = link.url; *c; c++)
        REQUIRE(*c > ' ' && *c <= '~');
    AUTO_FREE char *question = link_open_question(&link);
    REQUIRE(strstr(question, link.url));
}
