/* The header fields of one HTTP/2 message, kept until they are judged and sent on. */
#pragma once

#include "common/buffer.h"

#include <nghttp2/nghttp2.h>

struct h2_header {
    struct reader name;
    struct reader value;
    bool sensitive; /* it must stay out of compression tables, whose sizes would give it away */
};

struct h2_headers {
    struct buffer packed;
    size_t count;
};

#define AUTO_H2_HEADERS __attribute__((cleanup(h2_headers_free)))

void h2_headers_add(struct h2_headers *headers, struct h2_header field);

void h2_headers_add_text(struct h2_headers *headers, const char *name, const char *value);

/* Takes the next field from the bytes of `packed`. */
bool h2_headers_next(struct reader *rest, struct h2_header *out);

/* The first value by this name. Its `data` is NULL if there is none. */
struct reader h2_headers_find(const struct h2_headers *headers, const char *name);

/* An array for libnghttp2, which points into the fields and is to be freed. */
nghttp2_nv *h2_headers_list(const struct h2_headers *headers);

void h2_headers_free(struct h2_headers *headers);
