#include "proxy/wire/form.h"

#include <ctype.h>
#include <stdlib.h>

static bool starts_with_hex_pair(struct reader text)
{
    return text.length >= 2 && isxdigit((unsigned char)text.data[0]) &&
           isxdigit((unsigned char)text.data[1]);
}

void form_append_decoded(struct buffer *out, struct reader text)
{
    for (uint8_t c; reader_u8(&text, &c);) {
        if (c == '+') {
            c = ' ';
        } else if (c == '%' && starts_with_hex_pair(text)) {
            c = (uint8_t)strtoul((char[]){text.data[0], text.data[1], '\0'}, NULL, 16);
            reader_take(&text, 2, NULL);
        }
        buffer_add(out, &c, 1);
    }
}
