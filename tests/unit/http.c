#include "proxy/wire/http.h"
#include "tests/unit/support.h"

#define POST(fields) "POST / HTTP/1.1\r\nHost: a.test\r\n" fields "\r\n\r\n"

static enum parse_result parse_request(struct reader bytes, void *out)
{
    return http_parse_request(bytes, out);
}

static enum parse_result parse_response(struct reader bytes, void *out)
{
    return http_parse_response(bytes, false, out);
}

static enum parse_result detect(struct reader bytes, void *unused)
{
    (void)unused;
    return http_detect(bytes);
}

TEST(http, reads_each_form_of_request_however_it_is_split)
{
    static const struct {
        const char *head;
        enum http_form form;
        const char *method, *authority, *path, *host;
    } CASES[] = {
        {"GET /x?y HTTP/1.1\r\nhOsT: \ta.test \r\n\r\n", HTTP_ORIGIN_FORM, "GET", "", "/x?y",
         "a.test"},
        {"\r\n\r\nOPTIONS * HTTP/1.0\r\n\r\n", HTTP_ORIGIN_FORM, "OPTIONS", "", "*", NULL},
        {"PUT HTTP://a.test:81/x HTTP/1.1\r\nHost:b.test\r\n\r\n", HTTP_ABSOLUTE_FORM, "PUT",
         "a.test:81", "/x", "b.test"},
        {"GET http://a.test?@b.test/ HTTP/1.0\r\n\r\n", HTTP_ABSOLUTE_FORM, "GET", "a.test",
         "?@b.test/", NULL},
        {"CONNECT [2001:db8::1]:443 HTTP/1.1\r\n\r\n", HTTP_CONNECT_FORM, "CONNECT",
         "[2001:db8::1]:443", "", NULL},
    };
    for (EACH(row, CASES)) {
        struct http_request got;
        expect_done_at_end(parse_request, reader_of(row->head), &got);
        AUTO_FREE char *more = memory_format("%sGET /next HTTP/1.1\r\n\r\n", row->head);
        cr_assert(http_parse_request(reader_of(more), &got) == PARSE_DONE, "%s", more);
        cr_expect(got.length == strlen(row->head) && got.form == row->form &&
                      same_text(got.method, row->method) &&
                      same_text(got.authority, row->authority) && same_text(got.path, row->path) &&
                      got.body.state == BODY_ENDED,
                  "%s", row->head);
        cr_expect(row->host ? got.has_host && same_text(got.host, row->host) : !got.has_host, "%s",
                  row->head);
    }
}

TEST(http, a_request_has_one_framing)
{
    static const struct {
        const char *head;
        enum body_state state;
        uint64_t length;
    } CASES[] = {
        {POST("Content-Length: 0"), BODY_ENDED, 0},
        {POST("content-length:\t010 "), BODY_SIZED, 10},
        {POST("Content-Length: 5000000000"), BODY_SIZED, 5000000000},
        {POST("TRANSFER-ENCODING: Chunked"), BODY_CHUNK_SIZE, 0},
        {POST("X-Content-Length: 5"), BODY_ENDED, 0},
    };
    for (EACH(row, CASES)) {
        struct http_request got;
        expect_done_at_end(parse_request, reader_of(row->head), &got);
        cr_expect(got.body.state == row->state && got.body.length == row->length, "%s", row->head);
    }
}

TEST(http, refuses_what_two_servers_might_read_differently)
{
    static const char *const BAD[] = {
        POST("Content-Length: 5\r\nTransfer-Encoding: chunked"),
        POST("Transfer-Encoding: chunked\r\nContent-Length: 0"),
        POST("Content-Length: 5\r\nContent-Length: 6"),
        POST("Content-Length: 5, 6"),
        POST("Content-Length: +5"),
        POST("Content-Length: -1"),
        POST("Content-Length: 0x5"),
        POST("Content-Length:"),
        POST("Content-Length: 18446744073709551621"),
        POST("Content-Length : 5"),
        POST(" Content-Length: 5"),
        POST("Content-Length:\r\n 5"),
        POST("Transfer-Encoding: chunked\r\nTransfer-Encoding: identity"),
        POST("Transfer-Encoding: chunked, identity"),
        POST("Transfer-Encoding: xchunked"),
        POST("Transfer-Encoding: \vchunked"),
        POST("Transfer-Encoding:"),
        POST("X: y\nContent-Length: 5"),
        POST("X: y\rContent-Length: 5"),
        POST("Host: b.test"),
        POST("No-Colon"),
        POST(": no name"),
        POST("X\x80: y"),
        "POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n",
        "GET / HTTP/1.1\n\r\n",
        "GET / HTTP/1.1\r\n\n",
        "GET  / HTTP/1.1\r\n\r\n",
        "GET\t/ HTTP/1.1\r\n\r\n",
        "GET /a\tb HTTP/1.1\r\n\r\n",
        "GET / HTTP/1.1 \r\n\r\n",
        " GET / HTTP/1.1\r\n\r\n",
        "GET / http/1.1\r\n\r\n",
        "GET /\r\n\r\n",
        "GET a.test HTTP/1.1\r\n\r\n",
        "GET ftp://a.test/ HTTP/1.1\r\n\r\n",
        "PRI * HTTP/2.0\r\n\r\n",
        "\x16\x03\x01",
    };
    struct http_request got;
    for (EACH(head, BAD))
        expect_settles(parse_request, reader_of(*head), &got, PARSE_INVALID);
    expect_settles(parse_request, BYTES(POST("X: a\0b")), &got, PARSE_INVALID);
    expect_done_at_end(parse_request, BYTES(POST("X: a\t\x80\r\nContent-Length: 5")), &got);
}

TEST(http, a_head_has_a_size_limit)
{
    for (size_t over = 0; over <= 1; over++) {
        AUTO_BUFFER struct buffer request = {0};
        AUTO_BUFFER struct buffer response = {0};
        const int padding = (int)(HTTP_MAX_HEAD + over - strlen("GET / HTTP/1.1\r\nX:\r\n\r\n"));
        buffer_format(&request, "GET / HTTP/1.1\r\nX:%*s\r\n\r\n", padding, "");
        buffer_format(&response, "HTTP/1.1 200 K\r\nX:%*s\r\n\r\n", padding, "");
        const enum parse_result want = over ? PARSE_INVALID : PARSE_DONE;
        cr_expect(parse_request(buffer_bytes(&request), &(struct http_request){0}) == want,
                  "%zu over", over);
        cr_expect(parse_response(buffer_bytes(&response), &(struct http_response){0}) == want,
                  "%zu over", over);
    }
}

TEST(http, writes_the_head_for_the_origin_server)
{
    static const char *const CASES[][2] = {
        {"GET http://a.test:81?q HTTP/1.0\r\n\r\n", "GET /?q HTTP/1.0\r\nHost: a.test:81\r\n\r\n"},
        {"GET http://a.test/x HTTP/1.1\r\nproxy-authorization: s\r\nHost: a.test\r\n"
         "Proxy-Connection: close\r\nX:  y\r\n\r\n",
         "GET /x HTTP/1.1\r\nHost: a.test\r\nX:  y\r\n\r\n"},
        {POST("Upgrade: h2c\r\nX: y"), POST("X: y")},
        {POST("Upgrade: websocket, h2c\r\nX: y"), POST("X: y")},
        {POST("Upgrade: WebSocket"), POST("Upgrade: WebSocket")},
    };
    for (EACH(row, CASES)) {
        struct http_request request;
        AUTO_BUFFER struct buffer out = {0};
        expect_done_at_end(parse_request, reader_of((*row)[0]), &request);
        http_write_request(&request, &out);
        buffer_add(&out, "", 1);
        expect_text(buffer_bytes(&out).data, (*row)[1], (*row)[0]);
        cr_expect(request.wants_websocket == (strstr((*row)[1], "Upgrade") != NULL), "%s",
                  (*row)[0]);
    }
}

TEST(http, a_response_ends_where_rfc_9112_says)
{
    static const struct {
        const char *head;
        unsigned status;
        enum body_state state;
    } CASES[] = {
        {"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n", 200, BODY_SIZED},
        {"HTTP/1.0 404\ncontent-length:5\nContent-Length: 5\n\n", 404, BODY_SIZED},
        {"HTTP/1.1 200 OK\r\n\r\n", 200, BODY_UNTIL_CLOSE},
        {"HTTP/1.1 200 \r\nContent-Length: 5\r\nContent-Length: 6\r\n\r\n", 200, BODY_UNTIL_CLOSE},
        {"HTTP/1.1 200 \r\nContent-Length: 5\r\nTransfer-Encoding: gzip, chunked\r\n\r\n", 200,
         BODY_CHUNK_SIZE},
        {"HTTP/1.1 200 \r\nTransfer-Encoding: chunked, gzip\r\n\r\n", 200, BODY_UNTIL_CLOSE},
        {"HTTP/1.1 100 Continue\r\n\r\n", 100, BODY_ENDED},
        {"HTTP/1.1 204 \r\nTransfer-Encoding: chunked\r\n\r\n", 204, BODY_ENDED},
        {"HTTP/1.1 304 \r\nContent-Length: 5\r\n\r\n", 304, BODY_ENDED},
    };
    static const char *const BAD[] = {"SSH-2.0-x\r\n", "HTTP/1.1 99 \r\n", "HTTP/1.1 1000 \r\n",
                                      "HTTP/1.1 OK\r\n", "HTTP/2 200\r\n"};
    struct http_response got;
    for (EACH(row, CASES)) {
        expect_done_at_end(parse_response, reader_of(row->head), &got);
        cr_expect(got.status == row->status && got.body.state == row->state &&
                      (got.body.state != BODY_SIZED || got.body.length == 5),
                  "%s", row->head);
        AUTO_FREE char *more = memory_format("%shello\r\n\r\n", row->head);
        cr_expect(http_parse_response(reader_of(more), true, &got) == PARSE_DONE &&
                      got.length == strlen(row->head) && got.body.state == BODY_ENDED,
                  "to HEAD: %s", row->head);
    }
    for (EACH(head, BAD))
        expect_settles(parse_response, reader_of(*head), &got, PARSE_INVALID);
}

TEST(http, detects_sloppy_requests_but_no_other_protocol)
{
    static const char *const REQUESTS[] = {"GET / HTTP/1.1\r\n", "\r\n\nget\t/\thttp/1.0\n",
                                           "M-SEARCH  /a b  HTTP/1.1\r\n", "GET /a\rb HTTP/1.1\r\n",
                                           " GET /\vHTTP/1.1\r\n"};
    const struct reader others[] = {BYTES("SSH-2.0-OpenSSH_9.2\r\n"),
                                    BYTES("EHLO a.test\r\n"),
                                    BYTES("GET /a\0b HTTP/1.1\r\n"),
                                    BYTES("*1\r\n$4\r\nPING\r\n"),
                                    BYTES("\0\0\0\x08"),
                                    BYTES("\x16\x03\x01"),
                                    BYTES("0032git-upload-pack /x\0host=a.test\0")};
    for (EACH(text, REQUESTS))
        expect_settles(detect, reader_of(*text), NULL, PARSE_DONE);
    for (EACH(bytes, others))
        expect_settles(detect, *bytes, NULL, PARSE_INVALID);
}

TEST(http, a_long_path_does_not_hide_a_request)
{
    AUTO_FREE char *request = memory_format("GET /%0*d", HTTP_MAX_HEAD, 0);
    AUTO_FREE char *other = memory_format("SET k%0*d", HTTP_MAX_HEAD, 0);
    cr_expect(http_detect(reader_of(request)) == PARSE_DONE);
    cr_expect(http_detect(reader_of(other)) == PARSE_INVALID);
    for (int shown = 0; shown < 12; shown++) {
        AUTO_FREE char *padded =
            memory_format("%*sGET http://a.test/ HTTP/1.1\r\n", HTTP_MAX_HEAD - shown, "");
        cr_expect(http_detect(reader_of(padded)) == PARSE_DONE, "%d bytes in the limit", shown);
    }
}
