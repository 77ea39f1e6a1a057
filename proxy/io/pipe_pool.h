/*
 * A pool of pipes for splice. Pipes count against a per-user limit, past which all of that user's
 * new pipes shrink. So the pool is small, lends a pipe only while data is in flight, and closes
 * idle pipes.
 */
#pragma once

#include <event2/event.h>
#include <stdbool.h>

enum { PIPE_POOL_MAX = 8, PIPE_POOL_CAPACITY = 512 * 1024 };

struct pipe {
    int read_end;
    int write_end;
};

struct pipe_pool {
    struct pipe spare[PIPE_POOL_MAX];
    size_t spare_count;
    size_t lent_count;
    struct event *idle_timer;
};

void pipe_pool_init(struct pipe_pool *pool, struct event_base *base);

/* Fails when no pipe is available. The caller then copies instead of splicing. */
bool pipe_pool_borrow(struct pipe_pool *pool, struct pipe *out);

/* Takes a pipe back, and closes the pipe unless it is `empty`. */
void pipe_pool_return(struct pipe_pool *pool, struct pipe pipe, bool empty);

void pipe_pool_free(struct pipe_pool *pool);
