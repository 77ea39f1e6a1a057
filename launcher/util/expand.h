/* Expands a tilde or a variable at the start of a setting's value, as a shell would. */
#pragma once

#include "common/memory.h"

/*
 * Replaces a leading `~`, `${NAME}` or `${NAME:-OTHER}`. Returns NULL if the variable is unset or
 * empty and there is no OTHER. The caller frees the result.
 */
char *expand_start(const char *text, const char *home);

/* Returns the part of `text` that expand_start() leaves unchanged. */
const char *expand_rest(const char *text);
