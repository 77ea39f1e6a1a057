/*
 * A block of added or removed lines can often stand at several places with the same effect. This
 * moves each block to the place that git would choose, which is the one that reads best.
 */
#pragma once

#include "launcher/util/line_diff.h"

/* Lines of `side` are equal if their `numbers` are. Gives up after `work` steps. */
void line_slide_blocks(struct line_diff_side *side, const uint32_t *numbers,
                       const struct line_diff_side *other, int64_t work);
