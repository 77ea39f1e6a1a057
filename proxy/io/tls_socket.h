/* TLS on one socket. Reading drives the handshake. Writing only queues records, so never blocks. */
#pragma once

#include "common/buffer.h"

#include <openssl/bio.h>
#include <sys/types.h>

struct tls_socket {
    SSL *ssl;
    int fd;
    struct buffer early;   /* read from the socket before TLS began */
    struct buffer records; /* encrypted, and not yet written */
    bool would_block;      /* the latest read drained the socket */
    bool ended;
    bool truncated;           /* the peer closed without close_notify */
    bool closed;              /* tls_socket_close was called */
    int error;                /* an errno */
    const char *error_reason; /* OpenSSL's reason, after a TLS error */
};

/* Makes the BIO method through which OpenSSL uses a socket. All TLS sockets can share one. */
BIO_METHOD *tls_socket_new_method(void);

/* Takes ownership of `ssl`, but not of `fd`. */
struct tls_socket *tls_socket_new(SSL *ssl, const BIO_METHOD *method, int fd);

/* Tells whether the handshake has finished and no TLS error has occurred. */
bool tls_socket_is_ready(const struct tls_socket *tls);

/* Works like recv. */
ssize_t tls_socket_read(struct tls_socket *tls, char *bytes, size_t size);

/* Works like send, but into `records`. */
ssize_t tls_socket_write(struct tls_socket *tls, struct reader bytes);

/* Queues close_notify, which tells the peer that the stream is complete. */
void tls_socket_close(struct tls_socket *tls);

void tls_socket_free(struct tls_socket *tls);
