/*
 * Compares two texts line by line, with Myers' algorithm. The texts may be hostile: the work is
 * bounded by the number of lines, and past that bound the result is still right, but not minimal.
 */
#pragma once

#include "common/reader.h"

enum { LINE_DIFF_MAX_LINES = 1000000 };

struct line_diff_side {
    struct reader *lines; /* each with its newline, if it has one */
    bool *is_changed;     /* has one more item than `lines`, which is false */
    size_t count;
};

struct line_diff {
    struct line_diff_side old;
    struct line_diff_side new;
};

#define AUTO_LINE_DIFF __attribute__((cleanup(line_diff_free)))

/* The lines from each start up to, but not including, each end. They count from 0. */
struct line_range {
    size_t old_start;
    size_t old_end;
    size_t new_start;
    size_t new_end;
};

/* `out` points into the texts. Fails if one has more than LINE_DIFF_MAX_LINES lines. */
bool line_diff_compute(struct reader old, struct reader new, struct line_diff *out);

/*
 * Moves `hunk`, which starts as zeros, to the next group of changes, with `context` unchanged lines
 * around it. Returns false at the end.
 */
bool line_diff_next_hunk(const struct line_diff *diff, size_t context, struct line_range *hunk);

/* Takes the first line off a hunk, and returns its sign: ' ', '-' or '+'. Returns 0 at the end. */
char line_diff_take_line(const struct line_diff *diff, struct line_range *hunk,
                         struct reader *line);

void line_diff_free(struct line_diff *diff);
