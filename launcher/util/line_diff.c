#include "launcher/util/line_diff.h"

#include "common/memory.h"
#include "launcher/util/line_slide.h"

#include <limits.h>
#include <sys/param.h>

enum {
    WORK_PER_LINE = 2000,
    MAX_WORK = 200000000,
    MAX_NEIGHBOURS = 100, /* lines looked at on each side of a frequent line */
    UNMATCHED_TO_FREQUENT = 3,
};

/* How often a line occurs in the other text. */
enum frequency { NEVER, SELDOM, OFTEN };

/* The lines of one text that the search considers. */
struct sequence {
    struct line_diff_side *side;
    uint32_t *numbers; /* equal lines have the same number */
    size_t *positions; /* in `side` */
    long count;
};

struct search {
    struct sequence old;
    struct sequence new;
    long *forward; /* for each diagonal x - y, the furthest x reached from the start */
    long *backward;
    int64_t work; /* the steps that are left */
};

struct point {
    long x; /* in the old sequence */
    long y;
};

struct diagonals {
    long low;
    long high;
};

static bool split_lines(struct reader text, struct line_diff_side *out)
{
    while (text.length > 0) {
        if (out->count == LINE_DIFF_MAX_LINES)
            return false;
        struct reader line = text;
        reader_item(&text, '\n');
        line.length -= text.length;
        MEMORY_APPEND(out->lines, out->count, line);
    }
    out->is_changed = memory_zeroed(out->count + 1);
    return true;
}

/* The lines of the new text are indexed after those of the old one. */
static struct reader line_at(const struct line_diff *diff, uint32_t index)
{
    if (index < diff->old.count)
        return diff->old.lines[index];
    return diff->new.lines[index - diff->old.count];
}

static int compare_lines(const void *a, const void *b, void *diff)
{
    const struct reader first = line_at(diff, *(const uint32_t *)a);
    const struct reader second = line_at(diff, *(const uint32_t *)b);
    if (first.length != second.length)
        return first.length < second.length ? -1 : 1;
    return memcmp(first.data, second.data, first.length);
}

/* Gives equal lines the same number. Unlike a hash table, a sort has no slow input. */
static uint32_t *number_lines(struct line_diff *diff, size_t total)
{
    AUTO_FREE uint32_t *order = memory_zeroed((total + 1) * sizeof *order);
    for (uint32_t i = 0; i < total; i++)
        order[i] = i;
    qsort_r(order, total, sizeof *order, compare_lines, diff);
    uint32_t *numbers = memory_zeroed((total + 1) * sizeof *numbers);
    for (size_t i = 1; i < total; i++) {
        const bool differs = compare_lines(&order[i - 1], &order[i], diff) != 0;
        numbers[order[i]] = numbers[order[i - 1]] + differs;
    }
    return numbers;
}

/* Tells whether a frequent line, such as a blank one, is amid rewritten lines: no useful match. */
static bool is_amid_unmatched(const uint8_t *frequencies, size_t start, size_t end, size_t at)
{
    size_t above[OFTEN + 1] = {[OFTEN] = 1};
    size_t below[OFTEN + 1] = {[OFTEN] = 1};
    for (size_t i = at; i > start && at - i < MAX_NEIGHBOURS && frequencies[i - 1] != SELDOM; i--)
        above[frequencies[i - 1]]++;
    for (size_t i = at + 1; i < end && i - at <= MAX_NEIGHBOURS && frequencies[i] != SELDOM; i++)
        below[frequencies[i]]++;
    return above[NEVER] > 0 && below[NEVER] > 0 &&
           above[NEVER] + below[NEVER] > UNMATCHED_TO_FREQUENT * (above[OFTEN] + below[OFTEN]);
}

/* Marks as changed the lines from `start` to `end` that have no match, and returns the others. */
static struct sequence select_lines(struct line_diff_side *side, const uint32_t *numbers,
                                    const uint32_t *other_counts, size_t start, size_t end)
{
    size_t often = 1;
    while (often * often <= side->count)
        often *= 2;
    AUTO_FREE uint8_t *frequencies = memory_zeroed(end + 1);
    for (size_t i = start; i < end; i++) {
        if (other_counts[numbers[i]] > 0)
            frequencies[i] = other_counts[numbers[i]] >= often ? OFTEN : SELDOM;
    }
    struct sequence kept = {side, memory_zeroed((end + 1) * sizeof *kept.numbers),
                            memory_zeroed((end + 1) * sizeof *kept.positions), 0};
    for (size_t i = start; i < end; i++) {
        if (frequencies[i] == NEVER ||
            (frequencies[i] == OFTEN && is_amid_unmatched(frequencies, start, end, i))) {
            side->is_changed[i] = true;
            continue;
        }
        kept.numbers[kept.count] = numbers[i];
        kept.positions[kept.count++] = i;
    }
    return kept;
}

static bool matches(struct search *search, long x, long y)
{
    search->work--;
    return search->old.numbers[x] == search->new.numbers[y];
}

/* Returns the diagonals that one more edit reaches, between the corners `from` and `to`. */
static struct diagonals widened(struct diagonals last, struct point from, struct point to)
{
    return (struct diagonals){last.low > from.x - to.y ? last.low - 1 : last.low + 1,
                              last.high < to.x - from.y ? last.high + 1 : last.high - 1};
}

static bool includes(struct diagonals range, long diagonal)
{
    return diagonal >= range.low && diagonal <= range.high;
}

static long extend_forward(struct search *search, struct diagonals last, long diagonal,
                           struct point to)
{
    const long by_removing = diagonal > last.low ? search->forward[diagonal - 1] + 1 : LONG_MIN;
    const long by_adding = diagonal < last.high ? search->forward[diagonal + 1] : LONG_MIN;
    long x = MAX(by_removing, by_adding);
    while (x < to.x && x - diagonal < to.y && matches(search, x, x - diagonal))
        x++;
    search->forward[diagonal] = x;
    return x;
}

static long extend_backward(struct search *search, struct diagonals last, long diagonal,
                            struct point from)
{
    const long by_adding = diagonal > last.low ? search->backward[diagonal - 1] : LONG_MAX;
    const long by_removing = diagonal < last.high ? search->backward[diagonal + 1] - 1 : LONG_MAX;
    long x = MIN(by_removing, by_adding);
    while (x > from.x && x - diagonal > from.y && matches(search, x - 1, x - diagonal - 1))
        x--;
    search->backward[diagonal] = x;
    return x;
}

/* Searches from both corners for the middle of a shortest edit. Fails if the work runs out. */
static bool find_middle(struct search *search, struct point from, struct point to,
                        struct point *out)
{
    struct diagonals forward = {from.x - from.y, from.x - from.y};
    struct diagonals backward = {to.x - to.y, to.x - to.y};
    const bool is_odd = (forward.low - backward.low) % 2 != 0;
    search->forward[forward.low] = from.x;
    search->backward[backward.low] = to.x;
    while (search->work > 0) {
        struct diagonals last = forward;
        forward = widened(last, from, to);
        for (long diagonal = forward.high; diagonal >= forward.low; diagonal -= 2) {
            const long x = extend_forward(search, last, diagonal, to);
            *out = (struct point){x, x - diagonal};
            if (is_odd && includes(backward, diagonal) && search->backward[diagonal] <= x)
                return true;
        }
        last = backward;
        backward = widened(last, from, to);
        for (long diagonal = backward.high; diagonal >= backward.low; diagonal -= 2) {
            const long x = extend_backward(search, last, diagonal, from);
            *out = (struct point){x, x - diagonal};
            if (!is_odd && includes(forward, diagonal) && search->forward[diagonal] >= x)
                return true;
        }
        search->work -= forward.high - forward.low;
    }
    return false;
}

static void mark_changed(const struct sequence *sequence, long start, long end)
{
    for (long i = start; i < end; i++)
        sequence->side->is_changed[sequence->positions[i]] = true;
}

/* Each level of the recursion halves the number of edits. */
static void compare_ranges(struct search *search, struct point from, struct point to)
{
    while (from.x < to.x && from.y < to.y && matches(search, from.x, from.y))
        from = (struct point){from.x + 1, from.y + 1};
    while (from.x < to.x && from.y < to.y && matches(search, to.x - 1, to.y - 1))
        to = (struct point){to.x - 1, to.y - 1};
    struct point middle;
    bool has_middle = false;
    if (from.x < to.x && from.y < to.y)
        has_middle = find_middle(search, from, to, &middle);
    if (has_middle) {
        compare_ranges(search, from, middle);
        compare_ranges(search, middle, to);
    } else {
        mark_changed(&search->old, from.x, to.x);
        mark_changed(&search->new, from.y, to.y);
    }
}

static uint32_t *count_numbers(const uint32_t *numbers, size_t count, size_t total)
{
    uint32_t *counts = memory_zeroed((total + 1) * sizeof *counts);
    for (size_t i = 0; i < count; i++)
        counts[numbers[i]]++;
    return counts;
}

static void find_changes(struct line_diff *diff, const uint32_t *old, const uint32_t *new,
                         int64_t work)
{
    const size_t total = diff->old.count + diff->new.count;
    size_t start = 0;
    size_t old_end = diff->old.count;
    size_t new_end = diff->new.count;
    while (start < MIN(old_end, new_end) && old[start] == new[start])
        start++;
    for (; start < MIN(old_end, new_end) && old[old_end - 1] == new[new_end - 1]; old_end--)
        new_end--;
    AUTO_FREE uint32_t *old_counts = count_numbers(old, diff->old.count, total);
    AUTO_FREE uint32_t *new_counts = count_numbers(new, diff->new.count, total);
    AUTO_FREE long *forward = memory_zeroed((total + 1) * sizeof *forward);
    AUTO_FREE long *backward = memory_zeroed((total + 1) * sizeof *backward);
    struct search search = {select_lines(&diff->old, old, new_counts, start, old_end),
                            select_lines(&diff->new, new, old_counts, start, new_end),
                            forward + diff->new.count, backward + diff->new.count, work};
    compare_ranges(&search, (struct point){0, 0},
                   (struct point){search.old.count, search.new.count});
    free(search.old.numbers);
    free(search.old.positions);
    free(search.new.numbers);
    free(search.new.positions);
}

bool line_diff_compute(struct reader old, struct reader new, struct line_diff *out)
{
    *out = (struct line_diff){0};
    if (!split_lines(old, &out->old))
        return false;
    if (!split_lines(new, &out->new))
        return false;
    if (out->old.count == 0 || out->new.count == 0) {
        memset(out->old.is_changed, true, out->old.count);
        memset(out->new.is_changed, true, out->new.count);
        return true;
    }
    const size_t total = out->old.count + out->new.count;
    const int64_t work = MIN((int64_t)total * WORK_PER_LINE, MAX_WORK);
    AUTO_FREE uint32_t *numbers = number_lines(out, total);
    const uint32_t *new_numbers = numbers + out->old.count;
    find_changes(out, numbers, new_numbers, work);
    line_slide_blocks(&out->old, numbers, &out->new, work);
    line_slide_blocks(&out->new, new_numbers, &out->old, work);
    return true;
}

/* Counts the unchanged lines that follow the end of `range`. */
static size_t count_unchanged(const struct line_diff *diff, const struct line_range *range)
{
    size_t count = 0;
    while (range->old_end + count < diff->old.count &&
           !diff->old.is_changed[range->old_end + count] &&
           !diff->new.is_changed[range->new_end + count])
        count++;
    return count;
}

/* Extends `range` over `count` unchanged lines and the changes after them, if there are any. */
static bool take_changes(const struct line_diff *diff, struct line_range *range, size_t count)
{
    if (!diff->old.is_changed[range->old_end + count] &&
        !diff->new.is_changed[range->new_end + count])
        return false;
    for (range->old_end += count; diff->old.is_changed[range->old_end];)
        range->old_end++;
    for (range->new_end += count; diff->new.is_changed[range->new_end];)
        range->new_end++;
    return true;
}

bool line_diff_next_hunk(const struct line_diff *diff, size_t context, struct line_range *hunk)
{
    size_t gap = count_unchanged(diff, hunk);
    hunk->old_start = hunk->old_end + gap - MIN(gap, context);
    hunk->new_start = hunk->new_end + gap - MIN(gap, context);
    if (!take_changes(diff, hunk, gap))
        return false;
    for (gap = count_unchanged(diff, hunk); gap <= 2 * context; gap = count_unchanged(diff, hunk)) {
        if (!take_changes(diff, hunk, gap))
            break;
    }
    hunk->old_end += MIN(gap, context);
    hunk->new_end += MIN(gap, context);
    return true;
}

char line_diff_take_line(const struct line_diff *diff, struct line_range *hunk, struct reader *line)
{
    if (hunk->old_start < hunk->old_end && diff->old.is_changed[hunk->old_start]) {
        *line = diff->old.lines[hunk->old_start++];
        return '-';
    }
    if (hunk->new_start == hunk->new_end)
        return 0;
    const bool is_added = diff->new.is_changed[hunk->new_start];
    *line = diff->new.lines[hunk->new_start++];
    hunk->old_start += !is_added;
    return is_added ? '+' : ' ';
}

void line_diff_free(struct line_diff *diff)
{
    free(diff->old.lines);
    free(diff->old.is_changed);
    free(diff->new.lines);
    free(diff->new.is_changed);
    *diff = (struct line_diff){0};
}
