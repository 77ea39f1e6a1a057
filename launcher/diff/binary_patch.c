#include "launcher/diff/binary_patch.h"

#include "common/buffer.h"

#include <endian.h>
#include <stdio.h>
#include <sys/param.h>

enum { ADLER_MODULUS = 65521, LINE_BYTES = 52, ALPHABET = 26, BASE = 85, GROUP_DIGITS = 5 };

static uint32_t adler32(struct reader bytes)
{
    uint32_t low = 1;
    uint32_t high = 0;
    for (uint8_t byte; reader_u8(&bytes, &byte);) {
        low = (low + byte) % ADLER_MODULUS;
        high = (high + low) % ADLER_MODULUS;
    }
    return high << 16 | low;
}

/* git wants a zlib stream. One of uncompressed blocks is valid, and needs no library. */
static void add_zlib_stream(struct reader content, struct buffer *out)
{
    const uint32_t checksum = htobe32(adler32(content));
    buffer_add(out, "\x78\x01", 2);
    do {
        const uint16_t size = (uint16_t)MIN(content.length, UINT16_MAX);
        const uint8_t is_last = size == content.length;
        const uint16_t sizes[] = {htole16(size), htole16((uint16_t)~size)};
        buffer_add(out, &is_last, sizeof is_last);
        buffer_add(out, sizes, sizeof sizes);
        buffer_add(out, content.data, size);
        reader_take(&content, size, NULL);
    } while (content.length > 0);
    buffer_add(out, &checksum, sizeof checksum);
}

/* A line is a letter for its number of bytes, and five digits of base 85 for each four bytes. */
static void print_encoded_line(struct reader bytes)
{
    static const char DIGITS[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                 "!#$%&()*+-;<=>?@^_`{|}~";
    const int count = (int)bytes.length;
    putchar(count <= ALPHABET ? 'A' + count - 1 : 'a' + count - ALPHABET - 1);
    while (bytes.length > 0) {
        uint32_t group = 0;
        const size_t size = MIN(bytes.length, sizeof group);
        memcpy(&group, bytes.data, size);
        reader_take(&bytes, size, NULL);
        group = be32toh(group);
        char digits[GROUP_DIGITS];
        for (size_t i = GROUP_DIGITS; i-- > 0; group /= BASE)
            digits[i] = DIGITS[group % BASE];
        fwrite(digits, 1, sizeof digits, stdout);
    }
    putchar('\n');
}

void binary_patch_print(struct reader content)
{
    AUTO_BUFFER struct buffer stream = {0};
    add_zlib_stream(content, &stream);
    printf("literal %zu\n", content.length);
    for (struct reader rest = buffer_bytes(&stream); rest.length > 0;) {
        const struct reader line = {rest.data, MIN(rest.length, LINE_BYTES)};
        print_encoded_line(line);
        reader_take(&rest, line.length, NULL);
    }
    putchar('\n');
}
