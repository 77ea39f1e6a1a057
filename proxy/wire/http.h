/*
 * HTTP/1 heads. Requests come from the sandbox and are parsed strictly: whatever two servers might
 * read differently is invalid. Responses only have to tell us where they end.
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
    size_t length; /* of the head, with any blank lines before it */
    enum http_form form;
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
    bool is_proxy_error; /* a proxy's own page, which may quote the request that it got */
    struct body body;
};

enum parse_result http_parse_request(struct reader bytes, struct http_request *out);

/* `to_head` says that the request was a HEAD, whose answer has no body. */
enum parse_result http_parse_response(struct reader bytes, bool to_head, struct http_response *out);

/* Writes the head for the origin server: no proxy fields, and no upgrade but to WebSocket. */
void http_write_request(const struct http_request *request, struct buffer *out);

/* The same for another proxy: `authority` is its target, and `fields` are whole further lines. */
void http_write_proxied_request(const struct http_request *request, const char *authority,
                                const char *fields, struct buffer *out);

/* Tells whether a stream opens with something that a lenient server would take for a request. */
enum parse_result http_detect(struct reader bytes);

/* Takes the next field from the `fields` of a parsed request. */
bool http_next_field(struct reader *fields, struct reader *name, struct reader *value);

/* Splits one `name: value` line, strictly. */
bool http_parse_field(struct reader line, struct reader *name, struct reader *value);
