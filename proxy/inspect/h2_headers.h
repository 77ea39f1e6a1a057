/* The header fields of one HTTP/2 message, kept until they are judged and sent on. */
#pragma once

#include "common/buffer.h"

#include <nghttp2/nghttp2.h>

struct field {
    struct reader name;
    struct reader value;
    bool sensitive; /* it must stay out of compression tables, whose sizes would give it away */
};

struct fields {
    struct buffer packed;
    size_t count;
};

#define AUTO_FIELDS __attribute__((cleanup(fields_free)))

void fields_add(struct fields *fields, struct field field);

void fields_add_text(struct fields *fields, const char *name, const char *value);

/* Takes the next field from the bytes of `packed`. */
bool fields_next(struct reader *rest, struct field *out);

/* The first value by this name. Its `data` is NULL if there is none. */
struct reader fields_find(const struct fields *fields, const char *name);

/* An array for libnghttp2, which points into the fields and is to be freed. */
nghttp2_nv *fields_list(const struct fields *fields);

void fields_free(struct fields *fields);
