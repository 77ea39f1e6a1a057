#include "proxy/io/pipe_pool.h"

#include "common/clock.h"
#include "common/memory.h"

#include <fcntl.h>

enum { SWEEP_MS = 2000 };

static void close_pipe(struct pipe pipe)
{
    close(pipe.read_end);
    close(pipe.write_end);
}

static void close_spares(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct pipe_pool *pipes = context;
    while (pipes->spare_count > 0)
        close_pipe(pipes->spare[--pipes->spare_count]);
}

void pipe_pool_init(struct pipe_pool *pipes, struct event_base *base)
{
    *pipes = (struct pipe_pool){.sweeper = memory_checked(evtimer_new(base, close_spares, pipes))};
}

bool pipe_pool_borrow(struct pipe_pool *pipes, struct pipe *out)
{
    if (pipes->spare_count > 0) {
        *out = pipes->spare[--pipes->spare_count];
    } else {
        int ends[2];
        if (pipes->lent_count == PIPE_POOL_MAX || pipe2(ends, O_NONBLOCK | O_CLOEXEC) < 0)
            return false;
        fcntl(ends[1], F_SETPIPE_SZ, PIPE_POOL_CAPACITY); /* a small pipe works too, only slower */
        *out = (struct pipe){ends[0], ends[1]};
    }
    pipes->lent_count++;
    return true;
}

void pipe_pool_return(struct pipe_pool *pipes, struct pipe pipe, bool empty)
{
    pipes->lent_count--;
    if (!empty) {
        close_pipe(pipe);
        return;
    }
    pipes->spare[pipes->spare_count++] = pipe;
    if (!evtimer_pending(pipes->sweeper, NULL))
        evtimer_add(pipes->sweeper, CLOCK_AFTER(SWEEP_MS));
}

void pipe_pool_free(struct pipe_pool *pipes)
{
    close_spares(-1, 0, pipes);
    event_free(pipes->sweeper);
}
