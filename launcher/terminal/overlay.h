/* Shows sbx-net's text over the command's screen, and routes input meanwhile. It does no I/O. */
#pragma once

#include "launcher/terminal/screen.h"

/* For this long after the text appears, the user cannot have read the text yet. */
enum { OVERLAY_GRACE_MS = 500 };

struct overlay_listener {
    void *context;

    /* Called when the user presses a key that goes to the command, with no overlay shown. */
    void (*on_keystroke)(void *context);

    /*
     * Called for input that arrives when the text has been shown for `age_ms`. `keys` is empty if
     * the input continues an escape sequence.
     */
    void (*on_input)(void *context, struct reader keys, int64_t age_ms);
};

struct overlay {
    struct overlay_listener listener;
    bool is_inline; /* the screen cannot be taken over, so the text goes between output lines */
    struct screen screen;
    struct escape input;
    int64_t input_ms; /* when the latest input arrived */

    char *text;        /* NULL while there is nothing to show */
    const char *hint;  /* a line under the text, or NULL */
    bool active;       /* the overlay has taken over the screen */
    bool drawn;        /* the current text and hint have been written */
    bool is_first;     /* no other text came just before this one */
    int64_t shown_ms;  /* when the terminal had accepted all of the text; 0 until then */
    int64_t closed_ms; /* when the overlay closed; 0 once the user has typed again */
};

/* Sets the text, whose lines end in CR LF. NULL removes the text. */
void overlay_set_text(struct overlay *overlay, const char *text);

void overlay_set_hint(struct overlay *overlay, const char *hint);

/* Writes whatever is needed for the current text and hint to be seen. */
void overlay_draw(struct overlay *overlay, struct buffer *output);

/* Gives the screen back to the command. Returns whether the command has to redraw. */
bool overlay_hide(struct overlay *overlay, struct buffer *output);

/* Appends the command's part of `input` to `keys`, and notifies the listener. */
void overlay_route_input(struct overlay *overlay, struct reader input, struct buffer *keys);
