/* Makes the names and lines of a diff safe for a terminal. A pipe may end in a terminal too. */
#pragma once

#include "common/reader.h"

enum escape_level {
    ESCAPE_CONTROLS,  /* control characters but the tab, and those that override text direction */
    ESCAPE_INVISIBLE, /* also other invisible characters, and bytes that are not UTF-8 */
};

/* Counts the bytes at the start of `text` that need no escape. */
size_t escape_safe_length(struct reader text, enum escape_level level);

/* Prints text, with \xNN for each byte that needs an escape. */
void escape_print(struct reader text, enum escape_level level);

/* Returns `prefix` and `path` as one name, quoted as git would, for the caller to free. */
char *escape_name(const char *prefix, const char *path);
