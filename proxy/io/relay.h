/*
 * Bytes going one way between two sockets. The same code serves both directions.
 *
 * No byte moves until it is allowed. Whoever judges the stream reads ahead into `held`, and then
 * allows a number of bytes, which may be more than has arrived. Those go from socket to socket
 * unseen: by copy while they are few, and by splice once they are many.
 */
#pragma once

#include "common/buffer.h"
#include "proxy/io/pipe_pool.h"
#include "proxy/io/socket.h"

#define RELAY_ALL UINT64_MAX

enum { RELAY_MAX_HELD = 128 * 1024, RELAY_THROTTLED_READ = 4096 };

/* Back-pressure for when the proxy is short of memory. */
enum relay_pace {
    RELAY_FULL_SPEED,
    RELAY_THROTTLED, /* it reads only a little, and only once all before that is written */
    RELAY_PAUSED,    /* it does not read */
};

struct relay {
    struct io_socket *from;
    struct io_socket *to;
    struct pipe_pool *pipes;
    struct buffer held; /* read, and not yet judged */
    struct buffer out;  /* allowed or made by us, and not yet written */
    uint64_t allowance; /* how much more may pass unseen; 0 unless `held` is empty */
    struct pipe pipe;   /* borrowed while `piped` is not 0; its bytes go before `out` */
    size_t piped;
    enum relay_pace pace;
    bool bulk;
    bool finished; /* the end of the stream was passed on */
};

/* Reads more into `held`, if the next bytes need judging. Returns whether anything changed. */
bool relay_read_ahead(struct relay *relay);

/* Allows the next `count` bytes, or RELAY_ALL. */
void relay_allow(struct relay *relay, uint64_t count);

/* Makes one round of writes and reads. Returns whether anything changed. */
bool relay_move(struct relay *relay);

/* Tells whether all that was allowed so far and has arrived is written, or never can be. */
bool relay_is_flushed(const struct relay *relay);

/* The memory for bytes that wait to be judged, and for those that wait to be written. */
size_t relay_input_memory(const struct relay *relay);
size_t relay_output_memory(const struct relay *relay);

/* Passes on the end of the stream as a half-close, once the flow is flushed. */
void relay_finish(struct relay *relay);

/* Drops what was allowed and not yet written, and any further allowance. Keeps `held`. */
void relay_cancel(struct relay *relay);
