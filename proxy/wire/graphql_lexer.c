#include "proxy/wire/graphql_lexer.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define BLOCK_QUOTE "\"\"\""

static bool starts_with_one_of(struct reader text, const char *set)
{
    return text.length > 0 && reader_contains(reader_of(set), *text.data);
}

static bool skip_one_of(struct reader *text, const char *set)
{
    if (!starts_with_one_of(*text, set))
        return false;
    return reader_take(text, 1, NULL);
}

static size_t skip_all_of(struct reader *text, const char *set)
{
    size_t count = 0;
    while (skip_one_of(text, set))
        count++;
    return count;
}

static bool starts_with_control(struct reader text)
{
    return (uint8_t)*text.data < ' ' && *text.data != '\t';
}

/* Servers differ on whether a lone CR, or one of Unicode's line ends, ends a comment. */
static bool skip_comment(struct reader *text)
{
    while (text->length > 0 && *text->data != '\n' && !reader_starts_with(*text, "\r\n")) {
        if (starts_with_control(*text) || reader_starts_with(*text, "\u2028") ||
            reader_starts_with(*text, "\u2029") || reader_starts_with(*text, "\xc2\x85"))
            return false;
        reader_take(text, 1, NULL);
    }
    return true;
}

/* Servers differ on a quote that follows a backslash, or that touches the delimiter. */
static bool skip_block_string(struct reader *text)
{
    if (starts_with_one_of(*text, "\""))
        return false;
    while (!reader_skip(text, BLOCK_QUOTE)) {
        if (text->length == 0 || reader_starts_with(*text, "\\\""))
            return false;
        if (starts_with_control(*text) && !starts_with_one_of(*text, "\r\n"))
            return false;
        reader_take(text, 1, NULL);
    }
    return true;
}

static bool skip_escape(struct reader *text)
{
    if (!skip_one_of(text, "u"))
        return skip_one_of(text, "\"\\/bfnrt");
    for (int i = 0; i < 4; i++) {
        if (!skip_one_of(text, DIGITS "abcdefABCDEF"))
            return false;
    }
    return true;
}

static bool skip_quoted_string(struct reader *text)
{
    while (!skip_one_of(text, "\"")) {
        if (text->length == 0 || starts_with_control(*text))
            return false;
        const bool is_escape = *text->data == '\\';
        reader_take(text, 1, NULL);
        if (!is_escape)
            continue;
        if (!skip_escape(text))
            return false;
    }
    return true;
}

static bool skip_string(struct reader *text)
{
    const bool is_block = reader_starts_with(*text, BLOCK_QUOTE);
    reader_take(text, is_block ? strlen(BLOCK_QUOTE) : 1, NULL);
    const bool is_closed = is_block ? skip_block_string(text) : skip_quoted_string(text);
    return is_closed && !starts_with_one_of(*text, "\"");
}

static bool skip_number(struct reader *text)
{
    skip_one_of(text, "-");
    const bool starts_with_zero = starts_with_one_of(*text, "0");
    const size_t digits = skip_all_of(text, DIGITS);
    if (digits == 0 || (starts_with_zero && digits > 1))
        return false;
    if (skip_one_of(text, ".")) {
        if (skip_all_of(text, DIGITS) == 0)
            return false;
    }
    if (skip_one_of(text, "eE")) {
        skip_one_of(text, "+-");
        if (skip_all_of(text, DIGITS) == 0)
            return false;
    }
    return !starts_with_one_of(*text, LETTERS ".");
}

static enum graphql_token_kind skip_token(struct reader *text)
{
    if (text->length == 0)
        return GRAPHQL_TOKEN_END;
    if (skip_one_of(text, "!$():=@[]{}"))
        return GRAPHQL_TOKEN_PUNCTUATOR;
    if (reader_skip(text, "..."))
        return GRAPHQL_TOKEN_PUNCTUATOR;
    if (starts_with_one_of(*text, LETTERS)) {
        const size_t length = skip_all_of(text, LETTERS DIGITS);
        return length <= GRAPHQL_MAX_NAME ? GRAPHQL_TOKEN_NAME : GRAPHQL_TOKEN_INVALID;
    }
    if (*text->data == '"')
        return skip_string(text) ? GRAPHQL_TOKEN_STRING : GRAPHQL_TOKEN_INVALID;
    return skip_number(text) ? GRAPHQL_TOKEN_NUMBER : GRAPHQL_TOKEN_INVALID;
}

struct graphql_token graphql_lexer_next(struct reader *text)
{
    for (;;) {
        skip_all_of(text, " \t\r\n,");
        if (!starts_with_one_of(*text, "#"))
            break;
        if (!skip_comment(text))
            return (struct graphql_token){GRAPHQL_TOKEN_INVALID, *text};
    }
    const struct reader start = *text;
    const enum graphql_token_kind kind = skip_token(text);
    return (struct graphql_token){kind, {start.data, start.length - text->length}};
}
