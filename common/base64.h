/* Base64, as in HTTP's Basic credentials and in PEM files. */
#pragma once

#include "common/buffer.h"

void base64_append_encoded(struct buffer *out, struct reader bytes);

/* Whitespace is skipped. If the text is not base64, this fails and appends nothing. */
bool base64_append_decoded(struct buffer *out, struct reader text);
