/* Finds where escape sequences start and end (ECMA-48), in either direction of a terminal. */
#pragma once

#include "common/reader.h"

enum escape_state {
    ESCAPE_GROUND, /* outside any sequence */
    ESCAPE_AFTER_ESC,
    ESCAPE_INTERMEDIATE, /* one final byte is to come */
    ESCAPE_CSI,          /* ESC [ */
    ESCAPE_STRING,       /* ESC ], ESC P and the like */
};

struct escape {
    bool is_input; /* in keyboard input, ESC O starts a function key */
    enum escape_state state;
    size_t length;
    char bytes[64]; /* the start of the latest sequence, after its ESC */
};

enum escape_part { ESCAPE_TEXT, ESCAPE_MIDDLE, ESCAPE_END };

/* Advances the parser, and tells whether `byte` is text, or continues or ends a sequence. */
enum escape_part escape_feed(struct escape *sequence, char byte);
