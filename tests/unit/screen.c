#include "launcher/terminal/screen.h"

#include "tests/unit/support.h"

static struct screen after(const char *output, size_t split)
{
    struct screen screen = {0};
    screen_follow(&screen, (struct reader){output, split});
    screen_follow(&screen, reader_of(output + split));
    return screen;
}

TEST(screen, gives_back_what_the_output_had_set_however_that_is_split)
{
    static const struct {
        const char *output;
        const char *restored; /* after the screen is cleared */
        bool redraw;
    } CASES[] = {
        {"plain [?1049h", "\033[?1049l", false},
        {"\033[?1049h", "\0338", true},
        {"\033[?47h\033[?1047l", "\033[?1049l", false},
        {"\033[?1049h\033[?1000h\033c", "\033[?1049l", false},
        {"\033[?1002;1006;1049h\033[?7l", "\033[?7l\033[?1002h\0338", true},
        {"\033[?1004h\033[?1004l\033[2;20r", "\033[2;20r\033[?1049l", false},
        {"\033]0;[?1049h\a\033[>1u", "\033[<u\033[?1049l", false},
    };
    for (EACH(row, CASES)) {
        for (size_t split = 0; split <= strlen(row->output); split++) {
            const struct screen screen = after(row->output, split);
            AUTO_BUFFER struct buffer out = {0};
            const bool redraw = screen_write_restore(&screen, &out);
            struct reader bytes = buffer_bytes(&out);
            cr_expect(reader_skip(&bytes, "\033[H\033[2J") && same_text(bytes, row->restored) &&
                          redraw == row->redraw,
                      "%s", shown(reader_of(row->output)));
        }
    }
}

TEST(screen, is_at_rest_only_between_characters_and_sequences)
{
    static const char *const UNITS[] = {
        "a",      "\u00e9",         "\u2500",      "\U0001f600", "\033[38;5;1m",
        "\033(B", "\033]0;title\a", "\033Pq\033\\"};
    for (EACH(unit, UNITS)) {
        struct screen screen = {0};
        for (const char *byte = *unit; *byte; byte++) {
            screen_follow(&screen, (struct reader){byte, 1});
            cr_expect(screen_is_at_boundary(&screen) == !byte[1], "%s", shown(reader_of(*unit)));
        }
    }
}
