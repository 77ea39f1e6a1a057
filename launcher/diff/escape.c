#include "launcher/diff/escape.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>

/* Returns the length of the UTF-8 sequence of two or more bytes that starts `text`, or 0. */
static size_t decode(struct reader text, uint32_t *out)
{
    static const uint32_t LOWEST[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const uint8_t first = (uint8_t)text.data[0];
    const size_t length = 2 + (size_t)(first >= 0xe0) + (size_t)(first >= 0xf0);
    if (first < 0xc0 || first > 0xf4 || length > text.length)
        return 0;
    *out = first & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        *out = *out << 6 | (text.data[i] & 0x3f);
    }
    const bool is_surrogate = *out >= 0xd800 && *out <= 0xdfff;
    return *out >= LOWEST[length] && *out <= 0x10ffff && !is_surrogate ? length : 0;
}

static bool is_control(uint32_t c)
{
    return (c < ' ' && c != '\t') || (c >= 0x7f && c <= 0x9f) || (c >= 0x202a && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

/* Returns the length of the character that starts `text`. A byte that is no UTF-8 is Latin-1. */
static size_t next_character(struct reader text, enum escape_level level, bool *is_safe)
{
    const uint8_t first = (uint8_t)text.data[0];
    uint32_t c;
    const size_t length = decode(text, &c);
    if (length == 0) {
        *is_safe = !is_control(first) && (level == ESCAPE_CONTROLS || isascii(first));
        return 1;
    }
    *is_safe = !is_control(c) && (level == ESCAPE_CONTROLS || !text_is_invisible(c));
    return length;
}

size_t escape_safe_length(struct reader text, enum escape_level level)
{
    struct reader rest = text;
    while (rest.length > 0) {
        bool is_safe;
        const size_t length = next_character(rest, level, &is_safe);
        if (!is_safe)
            break;
        reader_take(&rest, length, NULL);
    }
    return text.length - rest.length;
}

void escape_print(struct reader text, enum escape_level level)
{
    while (text.length > 0) {
        const size_t safe = escape_safe_length(text, level);
        fwrite(text.data, 1, safe, stdout);
        reader_take(&text, safe, NULL);
        if (text.length == 0)
            return;
        bool is_safe;
        const size_t length = next_character(text, level, &is_safe);
        for (size_t i = 0; i < length; i++)
            printf("\\x%02x", (uint8_t)text.data[i]);
        reader_take(&text, length, NULL);
    }
}

char *escape_name(const char *prefix, const char *path)
{
    static const char SPECIAL[] = "\a\b\t\n\v\f\r\"\\";
    static const char LETTERS[] = "abtnvfr\"\\";
    AUTO_BUFFER struct buffer name = {0};
    for (const char *c = path; *c; c++) {
        const char *special = strchr(SPECIAL, *c);
        if (special)
            buffer_format(&name, "\\%c", LETTERS[special - SPECIAL]);
        else if ((uint8_t)*c < ' ' || (uint8_t)*c > '~')
            buffer_format(&name, "\\%03o", (uint8_t)*c);
        else
            buffer_add(&name, c, 1);
    }
    const char *quote = name.length == strlen(path) ? "" : "\"";
    return memory_format("%s%s%.*s%s", quote, prefix, (int)name.length, buffer_bytes(&name).data,
                         quote);
}
