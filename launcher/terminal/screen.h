/*
 * Borrows the screen from the command, and gives it back. This is no terminal emulator: it follows
 * only the few modes that borrowing has to change. They are changed whatever we believe about them,
 * so output that misleads us can spoil the command's own screen, but not ours.
 */
#pragma once

#include "common/buffer.h"
#include "launcher/terminal/escape.h"

struct screen {
    struct escape sequence;
    unsigned utf8_left;
    bool alternate;
    bool kitty_keys;  /* it has used the keyboard protocol that sends letters as sequences */
    unsigned flipped; /* a bit for each of our modes that it has set the other way */
    char margins[64]; /* its latest scrolling region, as a sequence without the ESC */
};

void screen_follow(struct screen *screen, struct reader output);

/* Tells whether the output so far ends between characters and sequences. */
bool screen_is_at_rest(const struct screen *screen);

/* Ends any unfinished sequence, and makes text look plain. */
void screen_write_reset(struct buffer *out);

void screen_write_borrow(const struct screen *screen, struct buffer *out);
void screen_write_clear(struct buffer *out);

/* Returns whether the command has to redraw. */
bool screen_write_return(const struct screen *screen, struct buffer *out);
