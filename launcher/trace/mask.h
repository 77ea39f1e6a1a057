/* Masks secrets in a command line before it is logged. No I/O. */
#pragma once

#include "common/memory.h"

#define MASK_TEXT "***"

/* Adds the value of each NAME=VALUE whose name suggests a secret. */
void mask_add_variables(struct strings *values, const struct strings *environment);

/* Adds a value, unless it is so short that it would match inside unrelated words. */
void mask_add_value(struct strings *values, const char *value);

/* Returns a copy of `text` with only these values masked, for the caller to free. */
char *mask_values(const struct strings *values, const char *text);

/*
 * Returns the words with `values` masked, and also whatever looks like a secret: a URL's user and
 * password, a key with a well-known prefix, and the value of an option, variable, parameter or
 * header whose name suggests one. A word may be a whole script.
 */
struct strings mask_command(const struct strings *values, const struct strings *words);
