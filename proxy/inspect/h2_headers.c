#include "proxy/inspect/h2_headers.h"

#include "common/memory.h"

/* This prefix precedes each field's name and value in `packed`. */
struct field_prefix {
    uint32_t name_length;
    uint32_t value_length;
    uint32_t sensitive;
};

void h2_headers_add(struct h2_headers *headers, struct h2_header field)
{
    const struct field_prefix prefix = {(uint32_t)field.name.length, (uint32_t)field.value.length,
                                        field.sensitive};
    buffer_add(&headers->packed, &prefix, sizeof prefix);
    buffer_add(&headers->packed, field.name.data, field.name.length);
    buffer_add(&headers->packed, field.value.data, field.value.length);
    headers->count++;
}

void h2_headers_add_text(struct h2_headers *headers, const char *name, const char *value)
{
    h2_headers_add(headers, (struct h2_header){reader_of(name), reader_of(value), false});
}

bool h2_headers_next(struct reader *rest, struct h2_header *out)
{
    struct reader bytes;
    struct field_prefix prefix;
    if (!reader_take(rest, sizeof prefix, &bytes))
        return false;
    memcpy(&prefix, bytes.data, sizeof prefix);
    out->sensitive = prefix.sensitive;
    if (!reader_take(rest, prefix.name_length, &out->name))
        return false;
    return reader_take(rest, prefix.value_length, &out->value);
}

struct reader h2_headers_find(const struct h2_headers *headers, const char *name)
{
    struct h2_header field;
    for (struct reader rest = buffer_bytes(&headers->packed); h2_headers_next(&rest, &field);) {
        if (reader_is(field.name, name))
            return field.value;
    }
    return (struct reader){0};
}

nghttp2_nv *h2_headers_list(const struct h2_headers *headers)
{
    nghttp2_nv *list = memory_zeroed((headers->count + 1) * sizeof *list);
    nghttp2_nv *next = list;
    struct h2_header field;
    char *memory = headers->packed.memory;
    for (struct reader rest = buffer_bytes(&headers->packed); h2_headers_next(&rest, &field);) {
        uint8_t *name = (uint8_t *)memory + (field.name.data - memory);
        *next++ =
            (nghttp2_nv){name, name + field.name.length, field.name.length, field.value.length,
                         field.sensitive ? NGHTTP2_NV_FLAG_NO_INDEX : NGHTTP2_NV_FLAG_NONE};
    }
    return list;
}

void h2_headers_free(struct h2_headers *headers)
{
    buffer_free(&headers->packed);
    headers->count = 0;
}
