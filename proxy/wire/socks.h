/*
 * SOCKS5 (RFC 1928), with CONNECT as the only command. Passwords (RFC 1929) are used only towards
 * an upstream proxy.
 */
#pragma once

#include "allowlist/host.h"
#include "common/buffer.h"

enum { SOCKS_VERSION = 5 };

enum socks_reply {
    SOCKS_SUCCEEDED = 0,
    SOCKS_FAILED = 1,
    SOCKS_NOT_ALLOWED = 2,
    SOCKS_UNREACHABLE = 4,
    SOCKS_REFUSED = 5,
    SOCKS_TIMED_OUT = 6,
    SOCKS_UNSUPPORTED = 7,
};

enum { SOCKS_METHOD_PASSWORD = 2 };

struct socks_greeting {
    size_t length;
    bool offers_no_auth;
};

struct socks_request {
    size_t length;
    bool is_connect;
    bool by_name;
    struct reader name; /* not yet validated */
    struct address address;
    uint16_t port;
};

enum parse_result socks_parse_greeting(struct reader bytes, struct socks_greeting *out);
enum parse_result socks_parse_request(struct reader bytes, struct socks_request *out);

/* Answers a greeting: selects "no authentication", or says that no method is acceptable. */
void socks_write_method_selection(bool accepted, struct buffer *out);
void socks_write_reply(enum socks_reply reply, struct buffer *out);

/*
 * The client's side, for an upstream proxy. The user and the password have at most 255 bytes each.
 */
void socks_write_greeting(bool offer_password, struct buffer *out);
void socks_write_password(const char *user, const char *password, struct buffer *out);
void socks_write_request(const struct destination *destination, struct buffer *out);
enum parse_result socks_parse_reply(struct reader bytes, enum socks_reply *reply, size_t *length);
