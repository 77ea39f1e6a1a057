/* The header fields of one HTTP/2 message, kept until they are checked and forwarded. */
#pragma once

#include "common/buffer.h"

#include <nghttp2/nghttp2.h>

struct h2_header {
    struct reader name;
    struct reader value;
    bool sensitive; /* never indexed: compressed sizes would leak the value */
};

struct h2_headers {
    struct buffer packed;
    size_t count;
};

#define AUTO_H2_HEADERS __attribute__((cleanup(h2_headers_free)))

void h2_headers_add(struct h2_headers *headers, struct h2_header field);

void h2_headers_add_text(struct h2_headers *headers, const char *name, const char *value);

/* Takes the next field from `rest`, which starts as the bytes of `packed`. */
bool h2_headers_next(struct reader *rest, struct h2_header *out);

/* Returns the first value with this name. The result's `data` is NULL if there is none. */
struct reader h2_headers_find(const struct h2_headers *headers, const char *name);

/* Returns an array for libnghttp2 that points into `headers`. The caller frees the array. */
nghttp2_nv *h2_headers_list(const struct h2_headers *headers);

void h2_headers_free(struct h2_headers *headers);
