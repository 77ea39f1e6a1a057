/* Converts the sandbox settings of srt and of Claude Code. */
#pragma once

#include "common/buffer.h"
#include "common/memory.h"

#include <jansson.h>

struct foreign {
    struct buffer network; /* lines for these sections */
    struct buffer filesystem;
    struct strings notes;      /* what could not be carried over, and why */
    struct strings unwritable; /* the values of `hide` and `readonly` so far */
    bool is_user_wide;         /* the caller sets this for Claude Code's ~/.claude/settings.json */
};

/* `out` must be empty but for `is_user_wide`. Fails if this is neither's file. */
bool foreign_convert(json_t *file, struct foreign *out, struct error *error);

void foreign_free(struct foreign *foreign);
