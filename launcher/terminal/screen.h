/*
 * Takes over the screen from the command for an overlay, and restores it. This is no terminal
 * emulator: it follows only the few modes that an overlay has to change. Those modes are set
 * whatever state was tracked, so misleading output can spoil the command's screen, but not the
 * overlay.
 */
#pragma once

#include "common/buffer.h"
#include "launcher/terminal/escape.h"

struct screen {
    struct escape sequence;
    unsigned utf8_left; /* the bytes still missing from a UTF-8 character */
    bool alternate;     /* the command is on the alternate screen */
    bool kitty_keys;    /* the command has used kitty's protocol, which sends keys as sequences */
    unsigned flipped;   /* a bit for each row of MODES that the command has set the other way */
    char margins[64];   /* the latest scrolling region, as a sequence without the ESC */
};

/* Updates `screen` from the command's output. */
void screen_follow(struct screen *screen, struct reader output);

/* Tells whether the output so far ends between characters and sequences. */
bool screen_is_at_boundary(const struct screen *screen);

/* Ends any unfinished sequence, and makes text look plain. */
void screen_write_reset(struct buffer *out);

/* Saves the command's screen as far as possible, and sets the modes that an overlay needs. */
void screen_write_save(const struct screen *screen, struct buffer *out);

void screen_write_clear(struct buffer *out);

/* Undoes screen_write_save(). Returns whether the command has to redraw. */
bool screen_write_restore(const struct screen *screen, struct buffer *out);
