#include "proxy/wire/body.h"

#include "proxy/wire/http.h"

#include <ctype.h>

struct body body_of_length(uint64_t length)
{
    return (struct body){.state = length ? BODY_SIZED : BODY_ENDED, .length = length};
}

struct body body_chunked(void)
{
    return (struct body){.state = BODY_CHUNK_SIZE};
}

struct body body_until_close(void)
{
    return (struct body){.state = BODY_UNTIL_CLOSE};
}

/*
 * Takes a line that ends in CRLF. A lone CR or LF is invalid: servers disagree about them, which
 * allows request smuggling.
 */
static enum parse_result take_line(struct reader bytes, struct reader *line)
{
    if (!reader_until(&bytes, '\n', line))
        return bytes.length < BODY_MAX_LINE ? PARSE_INCOMPLETE : PARSE_INVALID;
    if (line->length == 0 || line->length >= BODY_MAX_LINE)
        return PARSE_INVALID;
    line->length--;
    if (line->data[line->length] != '\r')
        return PARSE_INVALID;
    if (reader_contains(*line, '\r') || reader_contains(*line, '\0'))
        return PARSE_INVALID;
    return PARSE_DONE;
}

/* After an unclosed quote, a server that honours quotes would read past the end of the line. */
static bool ends_in_quotes(struct reader extensions)
{
    bool quoted = false;
    for (uint8_t c; reader_u8(&extensions, &c);) {
        if (c == '"')
            quoted = !quoted;
        else if (c == '\\' && quoted)
            reader_take(&extensions, 1, NULL);
    }
    return quoted;
}

static bool parse_chunk_size(struct reader line, uint64_t *size)
{
    const struct reader text = reader_item(&line, ';');
    if (ends_in_quotes(line))
        return false;
    size_t digits = 0;
    for (*size = 0; digits < text.length && isxdigit((unsigned char)text.data[digits]); digits++) {
        const int digit = tolower((unsigned char)text.data[digits]);
        if (*size >= BODY_MAX_LENGTH / 16)
            return false;
        *size = *size * 16 + (uint64_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    return digits > 0 && digits == reader_trimmed(text).length;
}

static bool check_trailer(struct body *body, struct reader line)
{
    struct reader name;
    struct reader value;
    if (!http_parse_field(line, &name, &value))
        return false;
    body->has_refused_trailer = body->refuses_trailer && body->refuses_trailer(name, value);
    if (body->has_refused_trailer)
        return false;
    return !reader_is(name, "Host") && !reader_is(name, "Content-Length") &&
           !reader_is(name, "Transfer-Encoding");
}

static bool step_chunked(struct body *body, struct reader line, uint64_t *content)
{
    *content = 0;
    if (body->state == BODY_CHUNK_SIZE) {
        if (!parse_chunk_size(line, content))
            return false;
        body->state = *content ? BODY_CHUNK_END : BODY_TRAILER;
        return true;
    }
    if (line.length > 0)
        return body->state == BODY_TRAILER ? check_trailer(body, line) : false;
    body->state = body->state == BODY_TRAILER ? BODY_ENDED : BODY_CHUNK_SIZE;
    return true;
}

enum parse_result body_next(struct body *body, struct reader bytes, uint64_t *span)
{
    if (body->state == BODY_UNTIL_CLOSE) {
        *span = BODY_UNBOUNDED;
        return PARSE_DONE;
    }
    if (body->state == BODY_SIZED) {
        *span = body->length;
        body->state = BODY_ENDED;
        return PARSE_DONE;
    }
    struct reader line;
    const enum parse_result result = take_line(bytes, &line);
    if (result != PARSE_DONE)
        return result;
    if (!step_chunked(body, line, span))
        return PARSE_INVALID;
    *span += line.length + strlen("\r\n");
    return PARSE_DONE;
}

enum parse_result body_take(struct body *body, uint64_t *left, struct reader *bytes,
                            struct reader *content)
{
    *content = reader_of("");
    if (bytes->length == 0)
        return PARSE_INCOMPLETE;
    if (*left > 0) {
        reader_take(bytes, *left < bytes->length ? (size_t)*left : bytes->length, content);
        if (*left != BODY_UNBOUNDED)
            *left -= content->length;
        return PARSE_DONE;
    }
    const bool starts_with_line = body->state != BODY_SIZED && body->state != BODY_UNTIL_CLOSE;
    uint64_t span;
    const enum parse_result result = body_next(body, *bytes, &span);
    if (result != PARSE_DONE)
        return result;
    const size_t before = bytes->length;
    if (starts_with_line)
        reader_until(bytes, '\n', NULL);
    *left = span - (before - bytes->length);
    return PARSE_DONE;
}
