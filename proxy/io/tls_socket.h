/* TLS on one socket. Reading drives the handshake. Writing never waits: it queues records. */
#pragma once

#include "common/buffer.h"

#include <openssl/bio.h>
#include <sys/types.h>

struct session {
    SSL *ssl;
    int fd;
    struct buffer early;   /* read from the socket before the session began */
    struct buffer records; /* encrypted, and not yet written */
    bool dry;              /* the latest read took all that there was */
    bool ended;
    bool truncated;      /* the peer closed without saying so in TLS */
    bool closed;         /* we have said so */
    int error;           /* an errno */
    const char *problem; /* what OpenSSL had against the peer */
};

/* How OpenSSL reaches a session's socket. One serves them all. */
BIO_METHOD *session_new_method(void);

/* Takes over `ssl`. */
struct session *session_new(SSL *ssl, const BIO_METHOD *method, int fd);

bool session_is_ready(const struct session *session);

/* Works like recv. */
ssize_t session_read(struct session *session, char *bytes, size_t size);

/* Works like send, but into `records`. */
ssize_t session_write(struct session *session, struct reader bytes);

/* Queues the alert that says the stream is whole. */
void session_close(struct session *session);

void session_free(struct session *session);
