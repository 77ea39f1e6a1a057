/*
 * Splits a command line into words. wordexp(3) is not used, as it also expands wildcards to the
 * names of files that an earlier run made, and $* to our own arguments.
 */
#pragma once

#include "common/memory.h"

/*
 * Appends the words of `text`, with a shell's quotes, `~` and variables. Wildcards and special
 * parameters stay as written. Operators, command substitution and unset variables are errors.
 */
bool words_split(const char *text, struct strings *out, struct error *error);

/* Returns `word` as a shell must be given it, for the caller to free. */
char *words_quote(const char *word);
