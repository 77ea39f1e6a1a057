/* Text of ours on top of the command's screen, and who gets the keys meanwhile. It does no I/O. */
#pragma once

#include "launcher/terminal/screen.h"

/* For this long after the text appears, nobody can have read it. */
enum { OVERLAY_GRACE_MS = 500 };

struct overlay_listener {
    void *context;

    /* Someone has pressed a key, for the command. */
    void (*on_keystroke)(void *context);

    /*
     * Input has come while the text has been there for `age_ms`. `keys` is empty if it continues an
     * escape sequence.
     */
    void (*on_input)(void *context, struct reader keys, int64_t age_ms);
};

struct overlay {
    struct overlay_listener listener;
    bool
        is_inline; /* the screen cannot be borrowed, so the text goes between the command's lines */
    struct screen screen;
    struct escape input;
    int64_t input_ms;

    char *text;        /* NULL while there is nothing to show */
    const char *hint;  /* a line under it, or NULL */
    bool active;       /* the screen is ours */
    bool drawn;        /* with the current text and hint */
    bool is_first;     /* no other text came just before this one */
    int64_t shown_ms;  /* 0 until the terminal has taken all of the text */
    int64_t closed_ms; /* 0 once the user has typed for the command again */
};

/* Sets the text, whose lines end in CR LF. NULL takes it away. */
void overlay_set_text(struct overlay *overlay, const char *text);

void overlay_set_hint(struct overlay *overlay, const char *hint);

/* Writes whatever is needed for the current text and hint to be seen. */
void overlay_draw(struct overlay *overlay, struct buffer *output);

/* Gives the screen back. Returns whether the command has to redraw it. */
bool overlay_hide(struct overlay *overlay, struct buffer *output);

/* Takes what came from the terminal, and adds to `keys` what of it is the command's. */
void overlay_route_input(struct overlay *overlay, struct reader input, struct buffer *keys);
