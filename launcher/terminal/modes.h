/*
 * Follows the terminal modes that escape sequences switch, such as the alternate screen and mouse
 * reporting, so that those still changed at the end of a run can be put back. It does no I/O.
 */
#pragma once

#include "common/buffer.h"
#include "launcher/terminal/escape.h"

enum { MODES_MAIN_SCREEN, MODES_ALTERNATE_SCREEN, MODES_SCREEN_COUNT };

/* How the terminal differs from its defaults. All zero means no difference. */
struct mode_changes {
    uint32_t private_modes;                 /* a bit for each row of PRIVATE_MODES in modes.c */
    uint32_t others;                        /* bits of `enum change` in modes.c */
    uint32_t key_stack[MODES_SCREEN_COUNT]; /* entries pushed in kitty's keyboard protocol */
};

struct modes {
    struct mode_changes changes;
    struct escape sequence;
    uint32_t saved_rendition; /* the part of `others` that was saved with the cursor */
    unsigned rows;            /* the terminal's height; the caller keeps it up to date */
};

/* Updates `modes` from bytes that have been written to the terminal. */
void modes_follow(struct modes *modes, struct reader output);

bool modes_are_default(const struct mode_changes *changes);

/* Returns the changes that are in `a` or in `b`. */
struct mode_changes modes_union(struct mode_changes a, struct mode_changes b);

/* Writes the sequences that undo these changes, which is nothing if there are none. */
void modes_write_undo(const struct mode_changes *changes, struct buffer *out);
