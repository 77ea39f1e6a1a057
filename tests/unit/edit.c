#include "allowlist/edit.h"

#include "tests/unit/support.h"

TEST(edit, changes_only_the_lines_that_it_must)
{
    static const struct {
        const char *before;
        bool remove;
        const char *after; /* NULL: refused */
    } CASES[] = {
        {"", false, "a.test\n"},
        {"\xef\xbb\xbf", false,
         "\xef\xbb\xbf"
         "a.test\n"},
        {"# no newline", false, "# no newline\na.test\n"},
        {"b.test\r\n", false, "b.test\r\na.test\r\n"},
        {"b.test\rc.test", false, "b.test\rc.test\ra.test\r"},
        {"  A.Test.:443,80 # there\n", false, "  A.Test.:443,80 # there\n"},
        {"#a.test\n!a.test\n", false, "#a.test\n!a.test\na.test\n"},
        {"b test\n", false, NULL},
        {"a.test\r\n# kept\r\nA.test\r\nb.test", true, "# kept\r\nb.test"},
        {"b.test\na.test", true, "b.test\n"},
        {"!a.test\na.test:22\n", true, NULL},
    };
    for (EACH(row, CASES)) {
        AUTO_EDIT struct edit edit = {.source = "list", .remove = row->remove};
        memory_strings_add(&edit.rules, "a.test");
        memory_strings_add(&edit.rules, "a.test");
        AUTO_BUFFER struct buffer after = {0};
        const bool done = edit_apply(reader_of(row->before), &after, &edit, NULL);
        cr_expect(row->after ? done && same_text(buffer_bytes(&after), row->after) : !done, "%s",
                  shown(reader_of(row->before)));
    }
}
