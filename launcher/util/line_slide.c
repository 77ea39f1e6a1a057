#include "launcher/util/line_slide.h"

#include "common/memory.h"

#include <ctype.h>
#include <sys/param.h>

enum { BLANK = -1, TAB_WIDTH = 8, MAX_INDENT = 200, MAX_BLANKS = 20, MAX_PLACES = 100 };

/* The weights of git's indent heuristic. A lower sum is a better place for the edge of a block. */
enum {
    AT_START = 1,
    AT_END = 21,
    EACH_BLANK = -30,
    EACH_BLANK_BELOW = 6,
    DEEPER = -4,
    DEEPER_AFTER_BLANK = 10,
    SHALLOWER_AFTER_BLANK = 17,
    SHALLOWER_THEN_DEEPER = 24,
    SHALLOWER = 23,
    MORE_INDENTED = 60,
};

struct block {
    struct line_diff_side *side;
    const uint32_t *numbers;
    size_t start;
    size_t end;
    size_t unchanged_above;
    int64_t work;
};

struct score {
    int indent;
    int penalty;
};

static int indent_of(struct reader line)
{
    int indent = 0;
    for (size_t i = 0; i < line.length; i++) {
        if (!isspace((unsigned char)line.data[i]))
            return indent;
        if (line.data[i] == '\t')
            indent += TAB_WIDTH - indent % TAB_WIDTH;
        indent += line.data[i] == ' ';
        if (indent >= MAX_INDENT || i >= MAX_INDENT)
            return MAX_INDENT;
    }
    return BLANK;
}

/* Returns the indent of the nearest line past `from` that is not blank. `step` is 1 or -1. */
static int nearest_indent(const struct line_diff_side *side, size_t from, int step, int *blanks)
{
    *blanks = 0;
    for (size_t i = from + (size_t)step; i < side->count; i += (size_t)step) {
        const int indent = indent_of(side->lines[i]);
        if (indent != BLANK)
            return indent;
        if (++*blanks == MAX_BLANKS)
            return 0;
    }
    return BLANK;
}

/* Scores an edge just above line `at`. */
static void score_edge(const struct line_diff_side *side, size_t at, struct score *score)
{
    int blanks_above;
    int blanks_below;
    const int above = nearest_indent(side, at, -1, &blanks_above);
    const int below = nearest_indent(side, at, 1, &blanks_below);
    const int own = at < side->count ? indent_of(side->lines[at]) : BLANK;
    const int indent = own == BLANK ? below : own;
    blanks_below = own == BLANK ? blanks_below + 1 : 0;
    const int blanks = blanks_above + blanks_below;
    score->indent += indent;
    score->penalty += AT_START * (at == 0) + AT_END * (at == side->count) + EACH_BLANK * blanks +
                      EACH_BLANK_BELOW * blanks_below;
    if (indent == BLANK || above == BLANK || indent == above)
        return;
    if (indent > above)
        score->penalty += blanks ? DEEPER_AFTER_BLANK : DEEPER;
    else if (blanks)
        score->penalty += SHALLOWER_AFTER_BLANK;
    else
        score->penalty += below > indent ? SHALLOWER_THEN_DEEPER : SHALLOWER;
}

static size_t most_readable_end(const struct block *block, size_t first_end)
{
    const size_t size = block->end - block->start;
    const size_t reach = MIN(MIN(size + 1, MAX_PLACES), block->end - first_end);
    struct score best = {0};
    size_t best_end = 0;
    for (size_t end = block->end - reach; end <= block->end; end++) {
        struct score score = {0};
        score_edge(block->side, end - size, &score);
        score_edge(block->side, end, &score);
        const int order = (score.indent > best.indent) - (score.indent < best.indent);
        if (best_end == 0 || MORE_INDENTED * order + score.penalty <= best.penalty) {
            best = score;
            best_end = end;
        }
    }
    return best_end;
}

/* Makes the block include the changed lines that it touches. */
static void absorb(struct block *block)
{
    while (block->start > 0 && block->side->is_changed[block->start - 1])
        block->start--;
    while (block->end < block->side->count && block->side->is_changed[block->end])
        block->end++;
    block->work--;
}

static bool slide_up(struct block *block)
{
    if (block->start == 0 || block->numbers[block->start - 1] != block->numbers[block->end - 1])
        return false;
    block->side->is_changed[--block->start] = true;
    block->side->is_changed[--block->end] = false;
    block->unchanged_above--;
    absorb(block);
    return true;
}

static bool slide_down(struct block *block)
{
    if (block->end == block->side->count ||
        block->numbers[block->start] != block->numbers[block->end])
        return false;
    block->side->is_changed[block->start++] = false;
    block->side->is_changed[block->end++] = true;
    block->unchanged_above++;
    absorb(block);
    return true;
}

/* A place opposite a change of the other side is best, as the two then show as one change. */
static void place_block(struct block *block, const bool *other_has_change)
{
    size_t first_end;
    size_t opposite_end;
    size_t size;
    do {
        if (block->work <= 0)
            return;
        size = block->end - block->start;
        while (slide_up(block))
            continue;
        first_end = block->end;
        opposite_end = 0;
        do {
            if (other_has_change[block->unchanged_above])
                opposite_end = block->end;
        } while (slide_down(block));
    } while (size != block->end - block->start);
    if (first_end == block->end)
        return;
    const size_t end = opposite_end ? opposite_end : most_readable_end(block, first_end);
    for (size_t steps = block->end - end; steps > 0; steps--)
        slide_up(block);
}

void line_slide_blocks(struct line_diff_side *side, const uint32_t *numbers,
                       const struct line_diff_side *other, int64_t work)
{
    /* Item N tells whether the other side has a change just below its first N unchanged lines. */
    AUTO_FREE bool *other_has_change = memory_zeroed(other->count + 1);
    for (size_t i = 0, unchanged = 0; i < other->count; i++) {
        if (other->is_changed[i])
            other_has_change[unchanged] = true;
        else
            unchanged++;
    }
    struct block block = {.side = side, .numbers = numbers, .work = work};
    while (block.end < side->count) {
        if (!side->is_changed[block.end]) {
            block.end++;
            block.unchanged_above++;
            continue;
        }
        block.start = block.end;
        absorb(&block);
        place_block(&block, other_has_change);
    }
}
