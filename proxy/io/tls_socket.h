/* TLS on one socket. Reading drives the handshake. Writing never waits: it queues records. */
#pragma once

#include "common/buffer.h"

#include <openssl/bio.h>
#include <sys/types.h>

struct tls_socket {
    SSL *ssl;
    int fd;
    struct buffer early;   /* read from the socket before the session began */
    struct buffer records; /* encrypted, and not yet written */
    bool would_block;      /* the latest read took all that there was */
    bool ended;
    bool truncated;           /* the peer closed without saying so in TLS */
    bool closed;              /* we have said so */
    int error;                /* an errno */
    const char *error_reason; /* what OpenSSL had against the peer */
};

/* How OpenSSL reaches a session's socket. One serves them all. */
BIO_METHOD *tls_socket_new_method(void);

/* Takes over `ssl`. */
struct tls_socket *tls_socket_new(SSL *ssl, const BIO_METHOD *method, int fd);

bool tls_socket_is_ready(const struct tls_socket *tls);

/* Works like recv. */
ssize_t tls_socket_read(struct tls_socket *tls, char *bytes, size_t size);

/* Works like send, but into `records`. */
ssize_t tls_socket_write(struct tls_socket *tls, struct reader bytes);

/* Queues the alert that says the stream is whole. */
void tls_socket_close(struct tls_socket *tls);

void tls_socket_free(struct tls_socket *tls);
