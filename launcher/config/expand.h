/* What a shell would do to a value, as far as settings need it. */
#pragma once

#include "common/memory.h"

/*
 * Replaces a leading `~`, `${NAME}` or `${NAME:-OTHER}`. Returns NULL if the variable is unset or
 * empty and there is no other value.
 */
char *expand_start(const char *text, const char *home);

/* Splits text into words, with quotes and variables but without running anything. */
bool expand_words(const char *text, struct strings *out, struct error *error);
