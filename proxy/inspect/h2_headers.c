#include "proxy/inspect/h2_headers.h"

#include "common/memory.h"

/* It stands in front of each name and value. */
struct label {
    uint32_t name_length;
    uint32_t value_length;
    uint32_t sensitive;
};

void h2_headers_add(struct h2_headers *fields, struct h2_header field)
{
    const struct label label = {(uint32_t)field.name.length, (uint32_t)field.value.length,
                                field.sensitive};
    buffer_add(&fields->packed, &label, sizeof label);
    buffer_add(&fields->packed, field.name.data, field.name.length);
    buffer_add(&fields->packed, field.value.data, field.value.length);
    fields->count++;
}

void h2_headers_add_text(struct h2_headers *fields, const char *name, const char *value)
{
    h2_headers_add(fields, (struct h2_header){reader_of(name), reader_of(value), false});
}

bool h2_headers_next(struct reader *rest, struct h2_header *out)
{
    struct reader bytes;
    struct label label;
    if (!reader_take(rest, sizeof label, &bytes))
        return false;
    memcpy(&label, bytes.data, sizeof label);
    out->sensitive = label.sensitive;
    return reader_take(rest, label.name_length, &out->name) &&
           reader_take(rest, label.value_length, &out->value);
}

struct reader h2_headers_find(const struct h2_headers *fields, const char *name)
{
    struct h2_header field;
    for (struct reader rest = buffer_bytes(&fields->packed); h2_headers_next(&rest, &field);) {
        if (reader_is(field.name, name))
            return field.value;
    }
    return (struct reader){0};
}

nghttp2_nv *h2_headers_list(const struct h2_headers *fields)
{
    nghttp2_nv *list = memory_zeroed((fields->count + 1) * sizeof *list);
    nghttp2_nv *next = list;
    struct h2_header field;
    char *memory = fields->packed.memory;
    for (struct reader rest = buffer_bytes(&fields->packed); h2_headers_next(&rest, &field);) {
        uint8_t *name = (uint8_t *)memory + (field.name.data - memory);
        *next++ =
            (nghttp2_nv){name, name + field.name.length, field.name.length, field.value.length,
                         field.sensitive ? NGHTTP2_NV_FLAG_NO_INDEX : NGHTTP2_NV_FLAG_NONE};
    }
    return list;
}

void h2_headers_free(struct h2_headers *fields)
{
    buffer_free(&fields->packed);
    fields->count = 0;
}
