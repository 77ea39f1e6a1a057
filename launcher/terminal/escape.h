/* Finds where escape sequences start and end (ECMA-48), in either direction of a terminal. */
#pragma once

#include "common/reader.h"

enum sequence_state {
    SEQUENCE_OUTSIDE,
    SEQUENCE_ESCAPE,
    SEQUENCE_SHORT,   /* one final byte is to come */
    SEQUENCE_CONTROL, /* ESC [ */
    SEQUENCE_STRING,  /* ESC ], ESC P and the like */
};

struct sequence {
    bool is_input; /* where ESC O starts a function key */
    enum sequence_state state;
    size_t length;
    char bytes[64]; /* the start of the latest one, after its ESC */
};

enum sequence_part { SEQUENCE_TEXT, SEQUENCE_MIDDLE, SEQUENCE_END };

enum sequence_part sequence_take(struct sequence *sequence, char byte);
