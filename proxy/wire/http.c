#include "proxy/wire/http.h"

#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>
#include <string.h>

/* What the fields of a head say about the length of its body. */
struct framing {
    unsigned lengths;
    unsigned codings;
    uint64_t length;
    bool bad_length;
    struct reader coding;
};

static bool is_token_byte(char c)
{
    return isascii(c) && (isalnum(c) || (c && strchr("!#$%&'*+-.^_`|~", c)));
}

static size_t token_length(struct reader text)
{
    size_t length = 0;
    while (length < text.length && is_token_byte(text.data[length]))
        length++;
    return length;
}

static bool is_token(struct reader text)
{
    return text.length > 0 && token_length(text) == text.length;
}

static bool has_control(struct reader text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (((unsigned char)text.data[i] < ' ' && text.data[i] != '\t') || text.data[i] == '\x7f')
            return true;
    }
    return false;
}

static bool is_exactly(struct reader text, const char *word)
{
    return reader_equals(text, reader_of(word));
}

/* Takes a line that ends in LF or CRLF, without the ending. `crlf` tells which ending it had. */
static bool next_line(struct reader *bytes, struct reader *line, bool *crlf)
{
    if (!reader_until(bytes, '\n', line))
        return false;
    *crlf = line->length > 0 && line->data[line->length - 1] == '\r';
    line->length -= *crlf;
    return true;
}

bool http_parse_field(struct reader line, struct reader *name, struct reader *value)
{
    if (!reader_until(&line, ':', name))
        return false;
    if (!is_token(*name) || has_control(line))
        return false;
    *value = reader_trimmed(line);
    return true;
}

bool http_next_field(struct reader *fields, struct reader *name, struct reader *value)
{
    struct reader line;
    bool crlf;
    if (!next_line(fields, &line, &crlf))
        return false;
    if (!reader_until(&line, ':', name))
        return false;
    *value = reader_trimmed(line);
    return true;
}

static void update_framing(struct framing *framing, struct reader name, struct reader value)
{
    if (reader_is(name, "Transfer-Encoding")) {
        framing->codings++;
        framing->coding = value;
    } else if (reader_is(name, "Content-Length")) {
        const uint64_t before = framing->length;
        const bool is_number =
            text_to_number(value.data, value.length, BODY_MAX_LENGTH, &framing->length);
        if (!is_number || (framing->lengths > 0 && framing->length != before))
            framing->bad_length = true;
        framing->lengths++;
    }
}

static bool skip_scheme(struct reader *target, bool *wants_tls)
{
    static const struct {
        const char *prefix;
        bool wants_tls;
    } SCHEMES[] = {{"http://", false}, {"ws://", false}, {"https://", true}, {"wss://", true}};
    for (size_t i = 0; i < COUNT_OF(SCHEMES); i++) {
        if (reader_skip(target, SCHEMES[i].prefix)) {
            *wants_tls = SCHEMES[i].wants_tls;
            return true;
        }
    }
    return false;
}

static bool parse_target(struct reader target, struct http_request *out)
{
    if (target.length == 0 || reader_contains(target, '\t'))
        return false;
    if (reader_is(out->method, "CONNECT")) {
        out->form = HTTP_CONNECT_FORM;
        out->authority = target;
        return true;
    }
    if (skip_scheme(&target, &out->wants_tls)) {
        size_t length = 0;
        while (length < target.length && target.data[length] != '/' && target.data[length] != '?')
            length++;
        out->form = HTTP_ABSOLUTE_FORM;
        reader_take(&target, length, &out->authority);
        out->path = target;
        return true;
    }
    out->form = HTTP_ORIGIN_FORM;
    out->path = target;
    return target.data[0] == '/' || reader_is(target, "*");
}

static bool parse_request_line(struct reader line, struct http_request *out)
{
    struct reader target;
    if (has_control(line))
        return false;
    if (!reader_until(&line, ' ', &out->method))
        return false;
    if (!reader_until(&line, ' ', &target))
        return false;
    out->version = line;
    if (!is_token(out->method) || out->method.length > HTTP_MAX_METHOD)
        return false;
    if (!is_exactly(line, "HTTP/1.1") && !is_exactly(line, "HTTP/1.0"))
        return false;
    return parse_target(target, out);
}

static bool parse_request_field(struct reader line, struct http_request *out,
                                struct framing *framing)
{
    struct reader name;
    struct reader value;
    if (!http_parse_field(line, &name, &value))
        return false;
    if (reader_is(name, "Host")) {
        if (out->has_host)
            return false;
        out->has_host = true;
        out->host = value;
    }
    if (reader_is(name, "Upgrade") && reader_is(value, "websocket"))
        out->wants_websocket = true;
    update_framing(framing, name, value);
    return true;
}

/* Fails if servers could disagree on where the body ends. */
static bool set_request_body(const struct framing *framing, struct http_request *out)
{
    out->body = framing->codings ? body_chunked() : body_of_length(framing->length);
    if (framing->bad_length || framing->lengths + framing->codings > 1)
        return false;
    return !framing->codings ||
           (reader_is(framing->coding, "chunked") && is_exactly(out->version, "HTTP/1.1"));
}

static struct reader within_limit(struct reader bytes)
{
    return (struct reader){bytes.data, bytes.length < HTTP_MAX_HEAD ? bytes.length : HTTP_MAX_HEAD};
}

static enum parse_result incomplete_unless_too_long(struct reader bytes)
{
    return bytes.length < HTTP_MAX_HEAD ? PARSE_INCOMPLETE : PARSE_INVALID;
}

enum parse_result http_parse_request(struct reader bytes, struct http_request *out)
{
    *out = (struct http_request){.authority = reader_of(""), .path = reader_of("")};
    struct reader rest = within_limit(bytes);
    while (reader_skip(&rest, "\r\n"))
        continue;
    if (rest.length > 0 && !is_token_byte(rest.data[0]) && !reader_is(rest, "\r"))
        return PARSE_INVALID;

    struct reader line;
    bool crlf;
    if (!next_line(&rest, &line, &crlf))
        return incomplete_unless_too_long(bytes);
    if (!crlf)
        return PARSE_INVALID;
    if (!parse_request_line(line, out))
        return PARSE_INVALID;

    struct framing framing = {0};
    const char *fields = rest.data;
    while (next_line(&rest, &line, &crlf)) {
        if (!crlf)
            return PARSE_INVALID;
        if (line.length == 0) {
            out->fields = (struct reader){fields, (size_t)(line.data - fields)};
            out->length = (size_t)(rest.data - bytes.data);
            if (!set_request_body(&framing, out))
                return PARSE_INVALID;
            return PARSE_DONE;
        }
        if (!parse_request_field(line, out, &framing))
            return PARSE_INVALID;
    }
    return incomplete_unless_too_long(bytes);
}

static bool parse_status_line(struct reader line, unsigned *status)
{
    uint64_t number;
    if (!reader_skip(&line, "HTTP/1."))
        return false;
    if (!reader_until(&line, ' ', NULL))
        return false;
    const struct reader code = reader_item(&line, ' ');
    if (!text_to_number(code.data, code.length, 999, &number))
        return false;
    if (number < 100)
        return false;
    *status = (unsigned)number;
    return true;
}

static struct body response_body(const struct framing *framing, unsigned status, bool to_head)
{
    if (to_head || status < 200 || status == 204 || status == 304)
        return body_of_length(0);
    struct reader last = framing->coding;
    while (reader_until(&last, ',', NULL))
        continue;
    if (framing->codings)
        return reader_is(reader_trimmed(last), "chunked") ? body_chunked() : body_until_close();
    return framing->lengths && !framing->bad_length ? body_of_length(framing->length)
                                                    : body_until_close();
}

enum parse_result http_parse_response(struct reader bytes, bool to_head, struct http_response *out)
{
    struct reader rest = within_limit(bytes);
    struct reader line;
    bool crlf;
    if (!next_line(&rest, &line, &crlf))
        return incomplete_unless_too_long(bytes);
    if (!parse_status_line(line, &out->status))
        return PARSE_INVALID;

    struct framing framing = {0};
    out->is_proxy_error = out->status == 407;
    while (next_line(&rest, &line, &crlf)) {
        if (line.length == 0) {
            out->length = (size_t)(rest.data - bytes.data);
            out->body = response_body(&framing, out->status, to_head);
            return PARSE_DONE;
        }
        const struct reader name = reader_item(&line, ':');
        update_framing(&framing, name, reader_trimmed(line));
        out->is_proxy_error |= reader_is(name, "X-Squid-Error") ||
                               (reader_is(name, "Proxy-Status") &&
                                memmem(line.data, line.length, "error=", strlen("error=")));
    }
    return incomplete_unless_too_long(bytes);
}

static void add(struct buffer *out, struct reader bytes)
{
    buffer_add(out, bytes.data, bytes.length);
}

/*
 * Proxy fields are dropped. So is any upgrade except to WebSocket: after an upgrade to HTTP/2, the
 * stream could name any host without being checked.
 */
static bool is_forwarded(struct reader line)
{
    const struct reader name = reader_item(&line, ':');
    if (reader_is(name, "Upgrade"))
        return reader_is(reader_trimmed(line), "websocket");
    return !reader_is(name, "Proxy-Connection") && !reader_is(name, "Proxy-Authorization");
}

void http_write_request(const struct http_request *request, struct buffer *out)
{
    http_write_proxied_request(request, NULL, "", out);
}

void http_write_proxied_request(const struct http_request *request, const char *authority,
                                const char *fields, struct buffer *out)
{
    const bool absolute = request->form == HTTP_ABSOLUTE_FORM;
    const struct reader path = request->path;
    const bool needs_slash = (absolute || authority) && (path.length == 0 || path.data[0] != '/');
    add(out, request->method);
    add(out, reader_of(authority ? " http://" : " "));
    add(out, reader_of(authority ? authority : ""));
    add(out, reader_of(needs_slash ? "/" : ""));
    add(out, path);
    add(out, reader_of(" "));
    add(out, request->version);
    add(out, reader_of("\r\n"));
    add(out, reader_of(fields));
    if (absolute && !request->has_host)
        buffer_format(out, "Host: %.*s\r\n", (int)request->authority.length,
                      request->authority.data);

    struct reader line;
    bool crlf;
    for (struct reader rest = request->fields; next_line(&rest, &line, &crlf);) {
        if (is_forwarded(line))
            buffer_add(out, line.data, line.length + strlen("\r\n"));
    }
    add(out, reader_of("\r\n"));
}

static bool has_http_version(struct reader line)
{
    for (; line.length > 0; reader_take(&line, 1, NULL)) {
        const struct reader rest = {line.data + 1, line.length - 1};
        if (isspace((unsigned char)line.data[0]) && reader_starts_with(rest, "HTTP/1"))
            return true;
    }
    return false;
}

enum parse_result http_detect(struct reader bytes)
{
    struct reader rest = within_limit(bytes);
    while (rest.length > 0 && isspace((unsigned char)rest.data[0]))
        reader_take(&rest, 1, NULL);
    const size_t method_length = token_length(rest);
    reader_take(&rest, method_length, NULL);
    if (method_length > HTTP_MAX_METHOD ||
        (rest.length > 0 && (method_length == 0 || !isblank((unsigned char)rest.data[0]))))
        return PARSE_INVALID;

    const bool line_ended = reader_contains(rest, '\n') || reader_contains(rest, '\0');
    struct reader line = reader_item(&rest, '\n');
    line = reader_item(&line, '\0');
    if (has_http_version(line))
        return PARSE_DONE;
    line = reader_item(&line, '\r');
    if (line_ended)
        return PARSE_INVALID;
    if (bytes.length < HTTP_MAX_HEAD)
        return PARSE_INCOMPLETE;
    /* The line is over the limit. Neither a long path nor padding with white space, which leaves
     * too little of the target to check, may let a request avoid the check. */
    line = reader_trimmed(line);
    if (line.length < strlen("http"))
        return PARSE_DONE;
    if (reader_starts_with(line, "/") || reader_starts_with(line, "http"))
        return PARSE_DONE;
    return PARSE_INVALID;
}
