/* One socket of a connection. Its event is edge-triggered, so readiness is remembered here. */
#pragma once

#include "proxy/io/tls_socket.h"

#include <event2/event.h>
#include <event2/event_struct.h>
#include <stdbool.h>
#include <stdint.h>

struct io_socket {
    int fd; /* -1 while there is none */
    bool readable;
    bool writable;
    bool ended;        /* nothing more will be read */
    bool write_closed; /* nothing more can be written */
    bool kept_alive;
    int error; /* the errno that broke the stream, or 0 */
    uint64_t bytes_read;
    uint64_t bytes_written;
    struct event event;
    /* `tls` is owned, and NULL on a plain socket. With TLS, the byte counts are of plaintext. */
    struct tls_socket *tls;
};

/* Takes ownership of a connected socket. The callback must pass `what` to io_socket_mark_ready. */
void io_socket_open(struct io_socket *sock, struct event_base *base, int fd,
                    event_callback_fn callback, void *context);

/* Turns on TCP keepalive. */
void io_socket_keep_alive(struct io_socket *sock);

/* Records the readiness that an event reported. */
void io_socket_mark_ready(struct io_socket *sock, short what);

/* Each returns how many bytes it moved. */
size_t io_socket_read(struct io_socket *sock, char *bytes, size_t size);
size_t io_socket_write(struct io_socket *sock, struct reader bytes);

/* Writes to a socket without TLS, and half-closes it if all the bytes were taken. */
size_t io_socket_write_last(struct io_socket *sock, struct reader bytes);

/* Tells whether TLS records wait to be written. No other data can be written before them. */
bool io_socket_has_backlog(const struct io_socket *sock);

/* Writes some of the waiting TLS records. Returns whether anything changed. */
bool io_socket_flush(struct io_socket *sock);

/*
 * Half-closes the socket. With TLS, first sends close_notify if the stream is `complete`. Returns
 * false if waiting records delay the half-close.
 */
bool io_socket_finish(struct io_socket *sock, bool complete);

/* Records the outcome of a read or a write, and returns how many bytes it moved. */
size_t io_socket_after_read(struct io_socket *sock, ssize_t result);
size_t io_socket_after_write(struct io_socket *sock, ssize_t result);

/* Closes the socket. With `reset` the peer gets an RST, so its stream cannot look complete. */
void io_socket_close(struct io_socket *sock, bool reset);
