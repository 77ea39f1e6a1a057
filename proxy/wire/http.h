/*
 * HTTP/1 heads. Requests come from the sandbox and are parsed strictly: whatever two servers might
 * read differently is invalid. Responses are parsed only far enough to find where they end.
 *
 * The parsers in proxy/wire/ do no I/O. Each takes the bytes received so far and returns done,
 * incomplete or invalid; after "incomplete", the caller tries again with more bytes.
 *
 *   http    request and response heads
 *   body    where an HTTP/1 body ends
 *   git_push, lfs, gzip   the bodies that rules look into
 *   tls     record headers and the ClientHello
 *   socks   SOCKS5, as a server and as a client
 *   proxy_protocol   the header in which a load balancer names its client
 *   dns     queries and replies; dns_records has the records in a reply
 */
#pragma once

#include "common/buffer.h"
#include "proxy/wire/body.h"

enum { HTTP_MAX_HEAD = 64 * 1024, HTTP_MAX_METHOD = 32 };

enum http_form {
    HTTP_ORIGIN_FORM,   /* GET /path, and OPTIONS * */
    HTTP_ABSOLUTE_FORM, /* GET http://host/path */
    HTTP_CONNECT_FORM,  /* CONNECT host:port */
};

/* The readers point into the parsed bytes. */
struct http_request {
    size_t length; /* of the head, including any leading blank lines */
    enum http_form form;
    bool wants_tls; /* the target's scheme is https or wss */
    struct reader method;
    struct reader authority; /* from the target; empty in origin form */
    struct reader path;      /* with its query; may be empty in absolute form */
    struct reader version;
    struct reader fields;
    bool has_host;
    struct reader host;
    bool wants_websocket;
    struct body body;
};

struct http_response {
    size_t length;
    unsigned status;
    bool is_proxy_error; /* a proxy's own error page, which may quote the request */
    struct body body;
};

enum parse_result http_parse_request(struct reader bytes, struct http_request *out);

/* `to_head` says that the request was a HEAD, whose answer has no body. */
enum parse_result http_parse_response(struct reader bytes, bool to_head, struct http_response *out);

/*
 * Writes the head for the origin server, without proxy fields or any upgrade except to WebSocket.
 */
void http_write_request(const struct http_request *request, struct buffer *out);

/*
 * Writes the head for an upstream proxy. `authority` goes into the absolute target, and `fields`
 * holds extra header lines, each with its CRLF.
 */
void http_write_proxied_request(const struct http_request *request, const char *authority,
                                const char *fields, struct buffer *out);

/* Returns PARSE_DONE if a stream starts with what a lenient server would take for a request. */
enum parse_result http_detect(struct reader bytes);

/* Takes the next field from the `fields` of a parsed request. */
bool http_next_field(struct reader *fields, struct reader *name, struct reader *value);

/* Splits one `name: value` line, strictly. */
bool http_parse_field(struct reader line, struct reader *name, struct reader *value);
