/* Converts the sandbox settings of srt and of Claude Code to lines of a .sbx-net.ini. */
#pragma once

#include "common/buffer.h"
#include "common/memory.h"

#include <jansson.h>

struct import {
    struct buffer network; /* the lines of the [network] section */
    struct buffer filesystem;
    struct strings notes;      /* what could not be imported, and why */
    struct strings unwritable; /* the values of `hide` and `readonly` so far */
    bool is_user_wide;         /* the caller sets this for Claude Code's ~/.claude/settings.json */
};

/* `out` must be empty except for `is_user_wide`. Fails if the file is in neither format. */
bool import_convert(json_t *file, struct import *out, struct error *error);

void import_free(struct import *import);
