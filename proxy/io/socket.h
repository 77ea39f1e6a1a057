/* One socket of a connection. Its event is edge-triggered, so readiness is remembered here. */
#pragma once

#include "proxy/io/tls_socket.h"

#include <event2/event.h>
#include <event2/event_struct.h>
#include <stdbool.h>
#include <stdint.h>

struct side {
    int fd; /* -1 while there is none */
    bool readable;
    bool writable;
    bool ended; /* nothing more will be read */
    bool deaf;  /* nothing more can be written */
    bool kept_alive;
    int error; /* why the stream was cut short, or 0 */
    uint64_t bytes_read;
    uint64_t bytes_written;
    struct event event;
    struct session
        *session; /* owned; NULL unless we speak TLS on it. The counts are of plain text */
};

/* Takes over a connected socket. The callback must pass its `what` to side_note. */
void side_open(struct side *side, struct event_base *base, int fd, event_callback_fn callback,
               void *context);

/* Turns on TCP keepalive. */
void side_keep_alive(struct side *side);

void side_note(struct side *side, short what);

/* Each returns how many bytes it moved. */
size_t side_read(struct side *side, char *bytes, size_t size);
size_t side_write(struct side *side, struct reader bytes);

/* Tells whether TLS records wait to be written. Until they are, nothing else can be. */
bool side_has_backlog(const struct side *side);

/* Writes some of those. Returns whether anything changed. */
bool side_flush(struct side *side);

/* Half-closes, and in TLS says so if the stream is `whole`. Returns false if that has to wait. */
bool side_finish(struct side *side, bool whole);

/* Records the outcome of a read or a write, and returns how many bytes it moved. */
size_t side_after_read(struct side *side, ssize_t result);
size_t side_after_write(struct side *side, ssize_t result);

/* Closes the socket. With `cut` the peer gets a reset, so it cannot take its stream for whole. */
void side_close(struct side *side, bool cut);
