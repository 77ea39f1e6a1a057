/* Converts the sandbox settings of srt and of Claude Code. */
#pragma once

#include "common/buffer.h"
#include "common/memory.h"

#include <jansson.h>

struct import {
    struct buffer network; /* lines for these sections */
    struct buffer filesystem;
    struct strings notes;      /* what could not be carried over, and why */
    struct strings unwritable; /* the values of `hide` and `readonly` so far */
    bool is_user_wide;         /* the caller sets this for Claude Code's ~/.claude/settings.json */
};

/* `out` must be empty but for `is_user_wide`. Fails if this is neither's file. */
bool import_convert(json_t *file, struct import *out, struct error *error);

void import_free(struct import *import);
