#include "proxy/io/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>

/* One read of BULK_SIZE or more switches to splice, and a much smaller one switches back. */
enum { COPY_SIZE = 64 * 1024, BULK_SIZE = 32 * 1024, TRICKLE_SIZE = 1024 };

static bool can_read(const struct side *side)
{
    return side->readable && !side->ended;
}

static bool has_backlog(const struct flow *flow)
{
    return flow->piped > 0 || flow->out.length > 0 || side_has_backlog(flow->to);
}

static size_t read_size(const struct flow *flow)
{
    return flow->pace == FLOW_FULL_SPEED ? COPY_SIZE : FLOW_THROTTLED_READ;
}

static bool has_room(const struct flow *flow)
{
    if (flow->pace == FLOW_FULL_SPEED)
        return flow->out.length < COPY_SIZE;
    return flow->pace == FLOW_THROTTLED && flow_is_flushed(flow);
}

bool flow_read_ahead(struct flow *flow)
{
    if (!can_read(flow->from) || flow->allowance > 0 || flow->held.length >= FLOW_MAX_HELD ||
        !has_room(flow))
        return false;
    char bytes[COPY_SIZE];
    const size_t count = side_read(flow->from, bytes, read_size(flow));
    buffer_add(&flow->held, bytes, count);
    return count > 0 || flow->from->ended;
}

static void spend(struct flow *flow, size_t count)
{
    if (flow->allowance != FLOW_ALL)
        flow->allowance -= count;
}

void flow_allow(struct flow *flow, uint64_t count)
{
    const size_t here = count < flow->held.length ? (size_t)count : flow->held.length;
    buffer_add(&flow->out, buffer_bytes(&flow->held).data, here);
    buffer_drop(&flow->held, here);
    flow->allowance = count;
    spend(flow, here);
}

static size_t empty_pipe(struct flow *flow)
{
    const size_t count =
        side_after_write(flow->to, splice(flow->pipe.read_end, NULL, flow->to->fd, NULL,
                                          flow->piped, SPLICE_F_MOVE | SPLICE_F_NONBLOCK));
    flow->piped -= count;
    if (flow->piped == 0)
        pipes_return(flow->pipes, flow->pipe, true);
    return count;
}

static size_t write_backlog(struct flow *flow)
{
    if (flow->piped > 0)
        return empty_pipe(flow);
    const size_t count = side_write(flow->to, buffer_bytes(&flow->out));
    buffer_drop(&flow->out, count);
    return count;
}

static size_t capped(const struct flow *flow, size_t size)
{
    return flow->allowance < size ? (size_t)flow->allowance : size;
}

static size_t pass_by_copy(struct flow *flow)
{
    char bytes[COPY_SIZE];
    const size_t count = side_read(flow->from, bytes, capped(flow, read_size(flow)));
    if (count == 0)
        return 0;
    spend(flow, count);
    flow->bulk = count >= BULK_SIZE;
    const size_t sent = side_write(flow->to, (struct reader){bytes, count});
    buffer_add(&flow->out, bytes + sent, count - sent);
    return count;
}

/* splice also moves nothing when urgent data is next, so only recv may declare a stream dry. */
static size_t pass_by_splice(struct flow *flow)
{
    const ssize_t result = splice(flow->from->fd, NULL, flow->pipe.write_end, NULL,
                                  capped(flow, PIPES_CAPACITY), SPLICE_F_MOVE | SPLICE_F_NONBLOCK);
    if (result <= 0) {
        const bool failed = result < 0 && errno != EAGAIN;
        if (failed)
            side_after_read(flow->from, result);
        pipes_return(flow->pipes, flow->pipe, true);
        const size_t count = failed ? 0 : pass_by_copy(flow);
        flow->bulk = true;
        return count;
    }
    flow->piped = side_after_read(flow->from, result);
    spend(flow, flow->piped);
    flow->bulk = result >= TRICKLE_SIZE;
    empty_pipe(flow);
    return (size_t)result;
}

bool flow_move(struct flow *flow)
{
    if (!flow->to->writable || flow->to->deaf)
        return false;
    if (side_has_backlog(flow->to))
        return side_flush(flow->to);
    if (has_backlog(flow))
        return write_backlog(flow) > 0 || flow->to->deaf;
    if (flow->allowance == 0 || !can_read(flow->from))
        return false;
    const bool splicing =
        flow->bulk && !flow->from->session && pipes_borrow(flow->pipes, &flow->pipe);
    return (splicing ? pass_by_splice(flow) : pass_by_copy(flow)) > 0 || flow->from->ended;
}

bool flow_is_flushed(const struct flow *flow)
{
    return !has_backlog(flow) || flow->to->deaf;
}

size_t flow_input_memory(const struct flow *flow)
{
    const struct session *session = flow->from->session;
    return flow->held.capacity + (session ? session->early.capacity : 0);
}

size_t flow_output_memory(const struct flow *flow)
{
    const struct session *session = flow->to->session;
    return flow->out.capacity + (session ? session->records.capacity : 0);
}

void flow_finish(struct flow *flow)
{
    const bool whole = !flow->from->session || !flow->from->session->truncated;
    if (!flow->finished && flow_is_flushed(flow))
        flow->finished = side_finish(flow->to, whole);
}

void flow_cancel(struct flow *flow)
{
    if (flow->piped > 0)
        pipes_return(flow->pipes, flow->pipe, false);
    buffer_free(&flow->out);
    flow->piped = 0;
    flow->allowance = 0;
}
