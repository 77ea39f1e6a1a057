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
    int error; /* why the stream was cut short, or 0 */
    uint64_t bytes_read;
    uint64_t bytes_written;
    struct event event;
    struct tls_socket
        *tls; /* owned; NULL unless we speak TLS on it. The counts are of plain text */
};

/* Takes over a connected socket. The callback must pass its `what` to io_socket_note. */
void io_socket_open(struct io_socket *sock, struct event_base *base, int fd,
                    event_callback_fn callback, void *context);

/* Turns on TCP keepalive. */
void io_socket_keep_alive(struct io_socket *sock);

void io_socket_mark_ready(struct io_socket *sock, short what);

/* Each returns how many bytes it moved. */
size_t io_socket_read(struct io_socket *sock, char *bytes, size_t size);
size_t io_socket_write(struct io_socket *sock, struct reader bytes);

/* Tells whether TLS records wait to be written. Until they are, nothing else can be. */
bool io_socket_has_backlog(const struct io_socket *sock);

/* Writes some of those. Returns whether anything changed. */
bool io_socket_flush(struct io_socket *sock);

/* Half-closes, and in TLS says so if the stream is `whole`. Returns false if that has to wait. */
bool io_socket_finish(struct io_socket *sock, bool complete);

/* Records the outcome of a read or a write, and returns how many bytes it moved. */
size_t io_socket_after_read(struct io_socket *sock, ssize_t result);
size_t io_socket_after_write(struct io_socket *sock, ssize_t result);

/* Closes the socket. With `cut` the peer gets a reset, so it cannot take its stream for whole. */
void io_socket_close(struct io_socket *sock, bool reset);
