#include "common/text.h"

#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>
#include <wctype.h>

enum { ESCAPE_LENGTH = sizeof "\\xff" - 1 };

void text_escape(const void *bytes, size_t length, char *out, size_t size)
{
    const unsigned char *in = bytes;
    size_t used = 0;
    for (size_t i = 0; i < length; i++) {
        const bool plain = in[i] >= ' ' && in[i] <= '~' && in[i] != '\\';
        if (used + (plain ? 1 : ESCAPE_LENGTH) >= size)
            break;
        if (plain)
            out[used++] = (char)in[i];
        else
            used += (size_t)snprintf(out + used, size - used, "\\x%02x", in[i]);
    }
    out[used] = '\0';
}

bool text_is_invisible(uint32_t c)
{
    return c == 0xad || c == 0x61c || (c >= 0xe0000 && c <= 0xe007f) ||
           (c >= 0x200b && c <= 0x200f) || (c >= 0x202a && c <= 0x202e) ||
           (c >= 0x2060 && c <= 0x2069) || c == 0xfeff;
}

/* Returns how many bytes at the start of `text` are one visible character, or 0. */
static size_t visible_length(const char *text)
{
    if (isascii(*text))
        return *text >= ' ' && *text <= '~';
    const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!utf8)
        return 0;
    const locale_t before = uselocale(utf8);
    wchar_t c;
    mbstate_t state = {0};
    const size_t length = mbrtowc(&c, text, strnlen(text, ESCAPE_LENGTH), &state);
    const bool visible =
        length <= ESCAPE_LENGTH && iswprint((wint_t)c) && !text_is_invisible((uint32_t)c);
    uselocale(before);
    freelocale(utf8);
    return visible ? length : 0;
}

void text_for_terminal(const char *text, char *out, size_t size)
{
    size_t used = 0;
    while (*text && used + ESCAPE_LENGTH < size) {
        const size_t length = visible_length(text);
        memcpy(out + used, text, length);
        used += length;
        text += length;
        if (length == 0)
            used += (size_t)snprintf(out + used, size - used, "\\x%02x", (unsigned char)*text++);
    }
    out[used] = '\0';
}

void text_copy(char *out, size_t size, const char *text)
{
    const size_t length = strnlen(text, size - 1);
    memcpy(out, text, length);
    out[length] = '\0';
}

bool text_to_number(const char *text, size_t length, uint64_t max, uint64_t *out)
{
    uint64_t value = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] < '0' || text[i] > '9')
            return false;
        if (__builtin_mul_overflow(value, 10, &value))
            return false;
        if (__builtin_add_overflow(value, text[i] - '0', &value))
            return false;
    }
    if (length == 0 || value > max)
        return false;
    *out = value;
    return true;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text);
    const size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

/* Tells whether a colon in a URL's authority is followed by something other than a port. */
static bool has_bad_port(const char *authority, size_t length)
{
    const char *colon = *authority == '[' ? NULL : memchr(authority, ':', length);
    if (!colon)
        return false;
    const size_t digits = strspn(colon + 1, "0123456789");
    return digits == 0 || isalpha((unsigned char)colon[1 + digits]);
}

/*
 * Finds the @ after a URL's user and password, or returns NULL. People paste passwords without
 * encoding them, so a slash or a space may come before the @.
 */
static const char *end_of_userinfo(const char *authority)
{
    const char *next_url = strstr(authority, "://");
    const size_t rest = next_url ? (size_t)(next_url - authority) : strlen(authority);
    const size_t length = MIN(rest, strcspn(authority, "/ \t\n"));
    const char *at = memrchr(authority, '@', length);
    if (at)
        return at;
    return has_bad_port(authority, length) ? memchr(authority, '@', rest) : NULL;
}

void text_drop_userinfo(char *text)
{
    for (text = strstr(text, "://"); text; text = strstr(text, "://")) {
        text += strlen("://");
        for (const char *at = end_of_userinfo(text); at; at = end_of_userinfo(text))
            memmove(text, at + 1, strlen(at + 1) + 1);
    }
}
