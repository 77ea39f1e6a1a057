/* SOCKS5 (RFC 1928), as far as CONNECT without a password. */
#pragma once

#include "allowlist/address.h"
#include "common/buffer.h"

enum socks_reply {
    SOCKS_SUCCEEDED = 0,
    SOCKS_FAILED = 1,
    SOCKS_NOT_ALLOWED = 2,
    SOCKS_UNREACHABLE = 4,
    SOCKS_REFUSED = 5,
    SOCKS_TIMED_OUT = 6,
    SOCKS_UNSUPPORTED = 7,
};

struct socks_greeting {
    size_t length;
    bool offers_no_password;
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

void socks_write_choice(bool accepted, struct buffer *out);
void socks_write_reply(enum socks_reply reply, struct buffer *out);
