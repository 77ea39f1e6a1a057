#include "proxy/io/pipe_pool.h"

#include "common/clock.h"
#include "common/memory.h"

#include <fcntl.h>

enum { IDLE_CLOSE_MS = 2000 };

static void close_pipe(struct pipe pipe)
{
    close(pipe.read_end);
    close(pipe.write_end);
}

static void close_spares(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct pipe_pool *pool = context;
    while (pool->spare_count > 0)
        close_pipe(pool->spare[--pool->spare_count]);
}

void pipe_pool_init(struct pipe_pool *pool, struct event_base *base)
{
    *pool = (struct pipe_pool){.idle_timer = memory_checked(evtimer_new(base, close_spares, pool))};
}

bool pipe_pool_borrow(struct pipe_pool *pool, struct pipe *out)
{
    if (pool->spare_count > 0) {
        *out = pool->spare[--pool->spare_count];
    } else {
        int ends[2];
        if (pool->lent_count == PIPE_POOL_MAX)
            return false;
        if (pipe2(ends, O_NONBLOCK | O_CLOEXEC) < 0)
            return false;
        fcntl(ends[1], F_SETPIPE_SZ, PIPE_POOL_CAPACITY); /* a small pipe works too, only slower */
        *out = (struct pipe){ends[0], ends[1]};
    }
    pool->lent_count++;
    return true;
}

void pipe_pool_return(struct pipe_pool *pool, struct pipe pipe, bool empty)
{
    pool->lent_count--;
    if (!empty) {
        close_pipe(pipe);
        return;
    }
    pool->spare[pool->spare_count++] = pipe;
    if (!evtimer_pending(pool->idle_timer, NULL))
        evtimer_add(pool->idle_timer, CLOCK_AFTER(IDLE_CLOSE_MS));
}

void pipe_pool_free(struct pipe_pool *pool)
{
    close_spares(-1, 0, pool);
    event_free(pool->idle_timer);
}
