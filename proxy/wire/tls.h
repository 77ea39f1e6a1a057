/* The unencrypted parts of TLS: record headers, and the SNI and ALPN of a ClientHello. */
#pragma once

#include "allowlist/host.h"
#include "common/buffer.h"

enum {
    TLS_MAX_HELLO = 16 * 1024,
    /* The longest hello on the wire, with each of its bytes in a record of its own. */
    TLS_MAX_HELLO_RECORDS = 6 * (TLS_MAX_HELLO + 4),
};

enum tls_protocol { TLS_HTTP1 = 1, TLS_HTTP2 = 2 };

struct tls_hello {
    size_t length;      /* of the records that hold the hello */
    unsigned protocols; /* the offered protocols, as bits of enum tls_protocol */
    bool has_name;
    size_t name_length;
    char name[HOST_MAX_LENGTH + 2]; /* as sent, cut to fit; not yet validated */
};

enum tls_record_kind { TLS_HANDSHAKE_RECORD, TLS_OTHER_RECORD };

/* Returns PARSE_DONE if a stream starts as TLS, and PARSE_INVALID for any other protocol. */
enum parse_result tls_detect(struct reader bytes);

/* Reads a record's header. `length` includes the header. */
enum parse_result tls_parse_record(struct reader bytes, enum tls_record_kind *kind, size_t *length);

/* Reads a ClientHello, which must end where a record does. */
enum parse_result tls_parse_hello(struct reader bytes, struct tls_hello *out);

/*
 * Returns PARSE_DONE if a server's first bytes are a HelloRetryRequest, which asks for a second
 * hello.
 */
enum parse_result tls_detect_retry(struct reader bytes);

/* Writes the fatal alert "access denied". */
void tls_write_denial(struct buffer *out);
