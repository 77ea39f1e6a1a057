#include "launcher/terminal/modes.h"

#include "tests/unit/support.h"

#define PLAIN "\033[m\033(B\017"

static const struct {
    const char *output;
    const char *undo;
} CASES[] = {
    {"text [?1049h\r\n", ""},
    {"\033[?1049h\033[?25l\033=\033[1;24r\033>\033[?25h\033[?1049l", ""},
    {"\033[1;31mred\033[39;22m \033[38;5;1;48;2;1;4;0mx\033[39;49m\033[4:3m\033[4:0m", ""},
    {"\033[91mx\033[39m\033[7m\033[m\033(0q\033(B\016q\017", ""},
    {"\033[>4;2m\033[>4;m\033[>4;1m\033[>4m\033[>1u\033[<u\033[?u\033[5 q\033[0 q\033[>0q", ""},
    {"\033[?4m\033[?1000r\033]0;[?25l\a\033[?4h", ""},
    {"\033[?1049;1003h\033[>1u\033c", ""},
    {"\033[?1049h\033[>1u\033[31m\033[?1049l", ""},
    {"\033[?1049h", "\033[?1049l" PLAIN},
    {"\033[?47h\033[2;9r", "\033[r\033[?1049l" PLAIN},
    {"\033[1;23r", "\0337\033[r\0338"},
    {"\033[?25l\033[?7l", "\033[?7h\033[?25h"},
    {"\033[?1006;1002;1004;2004h", "\033[?1002l\033[?1006l\033[?1004l\033[?2004l"},
    {"\033[?2026h\033[?1h\033=\033[4h\033[6 q", "\033[?2026l\033[?1l\033>\033[4l\033[0 q"},
    {"\033[>4;2m\033[=5;1u", "\033[>4m\033[=0u"},
    {"\033[>1u\033[>3u\033[?1049h\033[>1u", "\033[<1u\033[?1049l\033[<2u" PLAIN},
    {"\033[>1u\033[<9u\033[>1u", "\033[<1u"},
    {"\033[8m", PLAIN},
    {"\033[38;5;0m", PLAIN},
    {"\033(0", PLAIN},
    {"\016", PLAIN},
    {"\033[31m\033[?1049h\033[m\033[?1049l", PLAIN},
    {"\033[31m\0337\033[m\0338", PLAIN},
    {"\033]0;title", "\030\033\\"},
};

TEST(modes, undoes_just_what_is_left_changed_however_the_output_is_split)
{
    for (EACH(row, CASES)) {
        for (size_t split = 0; split <= strlen(row->output); split++) {
            struct modes modes = {.rows = 24};
            modes_follow(&modes, (struct reader){row->output, split});
            modes_follow(&modes, reader_of(row->output + split));
            AUTO_BUFFER struct buffer undo = {0};
            modes_write_undo(&modes.changes, &undo);
            const char *label = shown(reader_of(row->output));
            cr_expect(same_text(buffer_bytes(&undo), row->undo), "%s", label);
            cr_expect(modes_are_default(&modes.changes) == !*row->undo, "%s", label);
        }
    }
}

TEST(modes, undoing_a_union_serves_either_state)
{
    for (EACH(first, CASES)) {
        for (EACH(second, CASES)) {
            struct modes before = {.rows = 24};
            modes_follow(&before, reader_of(first->output));
            struct modes after = before;
            modes_follow(&after, reader_of(second->output));
            const struct mode_changes either = modes_union(before.changes, after.changes);
            AUTO_BUFFER struct buffer undo = {0};
            modes_write_undo(&either, &undo);
            modes_follow(&before, buffer_bytes(&undo));
            modes_follow(&after, buffer_bytes(&undo));
            cr_expect(modes_are_default(&before.changes) && modes_are_default(&after.changes),
                      "rows %td and %td", first - CASES, second - CASES);
        }
    }
}
