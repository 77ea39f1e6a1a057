/* The encoding of queries and of HTML forms. */
#pragma once

#include "common/buffer.h"

/* Appends a name or a value, decoded. A '%' that starts no escape stays, as on most servers. */
void form_append_decoded(struct buffer *out, struct reader text);
