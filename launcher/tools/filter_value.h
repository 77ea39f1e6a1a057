/* What the YAML and TOML filters share: strings, and values nested in brackets and braces. */
#pragma once

#include "common/buffer.h"
#include "common/memory.h"

enum filter_syntax { FILTER_YAML, FILTER_TOML };

/* How secret the enclosing keys make a value. If the keys differ, the later constant wins. */
enum filter_secrecy {
    FILTER_PUBLIC,
    FILTER_SECRET, /* only a boolean or a URL is kept, since a scope can have any name */
    FILTER_PROXY,  /* only a boolean is kept */
};

struct filter_cursor {
    enum filter_syntax syntax;
    const char *at; /* in a C string whose lines end in \n */
    struct buffer *out;
    const struct strings *variables; /* as for filter_function */
};

/* Returns a copy of the text, with no byte order mark and with \n at the end of each line. */
char *filter_value_normalise(struct reader text);

/* Moves past spaces, ends of lines and comments. */
void filter_value_skip_blanks(struct filter_cursor *cursor);

/* Copies a key and its : or =, and raises `secrecy` to fit. Does nothing unless a key is next. */
bool filter_value_copy_key(struct filter_cursor *cursor, bool in_brackets,
                           enum filter_secrecy *secrecy);

/* Copies a string, a number, a [list] or a {table}, with an empty string for each credential. */
bool filter_value_copy(struct filter_cursor *cursor, enum filter_secrecy secrecy);

/* Moves to the next line. Fails if more than a comment is left of this one. */
bool filter_value_end_line(struct filter_cursor *cursor);
