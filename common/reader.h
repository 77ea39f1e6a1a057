/* A bounds-checked view of bytes. A call that fails leaves the reader unchanged. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

/* PARSE_INCOMPLETE means that more bytes are needed to decide. */
enum parse_result { PARSE_DONE, PARSE_INCOMPLETE, PARSE_INVALID };

struct reader {
    const char *data;
    size_t length;
};

static inline struct reader reader_of(const char *text)
{
    return (struct reader){text, strlen(text)};
}

/* Moves the next `count` bytes into `out`, which may be NULL. */
static inline bool reader_take(struct reader *reader, size_t count, struct reader *out)
{
    if (count > reader->length)
        return false;
    if (out)
        *out = (struct reader){reader->data, count};
    if (count > 0)
        *reader = (struct reader){reader->data + count, reader->length - count};
    return true;
}

static inline bool reader_u8(struct reader *reader, uint8_t *out)
{
    struct reader byte;
    if (!reader_take(reader, 1, &byte))
        return false;
    *out = (uint8_t)byte.data[0];
    return true;
}

/* Reads a big-endian number. */
static inline bool reader_u16(struct reader *reader, uint16_t *out)
{
    struct reader bytes;
    if (!reader_take(reader, 2, &bytes))
        return false;
    *out = (uint16_t)((uint8_t)bytes.data[0] << 8 | (uint8_t)bytes.data[1]);
    return true;
}

/* Takes a field that is preceded by a big-endian length of `width` (1 or 2) bytes. */
static inline bool reader_prefixed(struct reader *reader, size_t width, struct reader *out)
{
    struct reader copy = *reader;
    size_t length = 0;
    for (uint8_t byte; width > 0; width--) {
        if (!reader_u8(&copy, &byte))
            return false;
        length = length << 8 | byte;
    }
    if (!reader_take(&copy, length, out))
        return false;
    *reader = copy;
    return true;
}

/* Takes what comes before the next `separator`, and drops the separator. */
static inline bool reader_until(struct reader *reader, char separator, struct reader *out)
{
    const char *found = reader->length ? memchr(reader->data, separator, reader->length) : NULL;
    if (!found)
        return false;
    if (!reader_take(reader, (size_t)(found - reader->data), out))
        return false;
    return reader_take(reader, 1, NULL);
}

/* Takes the next item of a list: up to `separator`, or else all that is left. */
static inline struct reader reader_item(struct reader *reader, char separator)
{
    struct reader item = {0};
    if (!reader_until(reader, separator, &item))
        reader_take(reader, reader->length, &item);
    return item;
}

/* Drops `prefix` if the bytes start with it, in any letter case. */
static inline bool reader_skip(struct reader *reader, const char *prefix)
{
    const size_t length = strlen(prefix);
    if (length == 0)
        return true;
    if (length > reader->length)
        return false;
    /* Most calls fail at the first byte, and comparing that byte is far quicker than a call. */
    if ((reader->data[0] | ' ') != (prefix[0] | ' '))
        return false;
    if (strncasecmp(reader->data, prefix, length) != 0)
        return false;
    return reader_take(reader, length, NULL);
}

/* Tells whether the bytes start with `prefix`, in any letter case. */
static inline bool reader_starts_with(struct reader reader, const char *prefix)
{
    return reader_skip(&reader, prefix);
}

/* Tells whether the bytes are `word`, in any letter case. */
static inline bool reader_is(struct reader reader, const char *word)
{
    return reader.length == strlen(word) && reader_starts_with(reader, word);
}

/* Tells whether the bytes are exactly the same. */
static inline bool reader_equals(struct reader a, struct reader b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

static inline bool reader_contains(struct reader reader, char byte)
{
    return reader_until(&reader, byte, NULL);
}

/* Drops spaces and tabs from both ends. */
static inline struct reader reader_trimmed(struct reader reader)
{
    while (reader.length && (reader.data[0] == ' ' || reader.data[0] == '\t'))
        reader_take(&reader, 1, NULL);
    while (reader.length &&
           (reader.data[reader.length - 1] == ' ' || reader.data[reader.length - 1] == '\t'))
        reader.length--;
    return reader;
}

/* Copies the bytes as a C string. Fails if the bytes do not fit or include a NUL. */
static inline bool reader_to_string(struct reader reader, char *out, size_t size)
{
    if (reader.length >= size || reader_contains(reader, '\0'))
        return false;
    if (reader.length)
        memcpy(out, reader.data, reader.length);
    out[reader.length] = '\0';
    return true;
}
