#include "launcher/util/line_diff.h"

#include "tests/unit/support.h"

static void add_random_lines(struct buffer *out, unsigned count, unsigned kinds)
{
    for (; count > 0; count--)
        buffer_format(out, "%*s\n", (int)random_below(kinds), random_below(4) ? "x" : "");
    if (random_below(4) == 0)
        buffer_add(out, "x", 1);
}

static void add_lines(struct buffer *out, const struct line_diff_side *side, size_t from, size_t to)
{
    cr_assert_leq(from, to);
    for (; from < to; from++)
        buffer_add(out, side->lines[from].data, side->lines[from].length);
}

static void expect_hunks_to_apply(unsigned count, unsigned kinds)
{
    AUTO_BUFFER struct buffer old = {0};
    AUTO_BUFFER struct buffer new = {0};
    add_random_lines(&old, count, kinds);
    add_random_lines(&new, random_below(2) ? count : random_below(count + 2), kinds);
    AUTO_LINE_DIFF struct line_diff diff;
    cr_assert(line_diff_compute(buffer_bytes(&old), buffer_bytes(&new), &diff));
    AUTO_BUFFER struct buffer patched = {0};
    const size_t context = random_below(4);
    size_t done = 0;
    for (struct line_range hunk = {0}; line_diff_next_hunk(&diff, context, &hunk);) {
        add_lines(&patched, &diff.old, done, hunk.old_start);
        done = hunk.old_start;
        struct reader line;
        for (char sign; (sign = line_diff_take_line(&diff, &hunk, &line));) {
            if (sign != '+')
                cr_assert(reader_equals(line, diff.old.lines[done++]));
            if (sign != '-')
                buffer_add(&patched, line.data, line.length);
        }
    }
    add_lines(&patched, &diff.old, done, diff.old.count);
    cr_assert(same_bytes(buffer_bytes(&patched), buffer_bytes(&new)));
}

TEST(line_diff, hunks_turn_the_old_text_into_the_new)
{
    for (int round = 0; round < 5000; round++)
        expect_hunks_to_apply(random_below(40), 1 + random_below(12));
}

TEST(line_diff, hunks_are_right_when_the_work_runs_out)
{
    expect_hunks_to_apply(20000, 50);
}
