#include "common/base64.h"

#include <nettle/base64.h>

void base64_append_encoded(struct buffer *out, struct reader bytes)
{
    const size_t length = BASE64_ENCODE_RAW_LENGTH(bytes.length);
    base64_encode_raw(buffer_reserve(out, length), bytes.length, (const uint8_t *)bytes.data);
    out->length += length;
}

bool base64_append_decoded(struct buffer *out, struct reader text)
{
    size_t length = BASE64_DECODE_LENGTH(text.length);
    uint8_t *end = (uint8_t *)buffer_reserve(out, length);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    if (!base64_decode_update(&decoder, &length, end, text.length, text.data))
        return false;
    out->length += length;
    return true;
}
