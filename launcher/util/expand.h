/* What a shell would do to a value, as far as settings need it. */
#pragma once

#include "common/memory.h"

/*
 * Replaces a leading `~`, `${NAME}` or `${NAME:-OTHER}`. Returns NULL if the variable is unset or
 * empty and there is no other value.
 */
char *expand_start(const char *text, const char *home);

/* The end of the text that expand_start leaves as it is. */
const char *expand_rest(const char *text);
