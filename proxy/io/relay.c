#include "proxy/io/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>

/* One read of BULK_SIZE or more switches to splice, and a much smaller one switches back. */
enum { COPY_SIZE = 64 * 1024, BULK_SIZE = 32 * 1024, MIN_SPLICE_SIZE = 1024 };

static bool can_read(const struct io_socket *sock)
{
    return sock->readable && !sock->ended;
}

static bool has_backlog(const struct relay *relay)
{
    return relay->piped > 0 || relay->out.length > 0 || io_socket_has_backlog(relay->to);
}

static size_t read_size(const struct relay *relay)
{
    return relay->pace == RELAY_FULL_SPEED ? COPY_SIZE : RELAY_THROTTLED_READ;
}

static bool has_room(const struct relay *relay)
{
    if (relay->pace == RELAY_FULL_SPEED)
        return relay->out.length < COPY_SIZE;
    return relay->pace == RELAY_THROTTLED && relay_is_flushed(relay);
}

/* Kept out of line, as stack protection touches each page of the array on entry to a function. */
__attribute__((noinline)) static bool read_into_held(struct relay *relay)
{
    char bytes[COPY_SIZE];
    const size_t count = io_socket_read(relay->from, bytes, read_size(relay));
    buffer_add(&relay->held, bytes, count);
    return count > 0 || relay->from->ended;
}

bool relay_read_ahead(struct relay *relay)
{
    if (!can_read(relay->from) || relay->allowance > 0 || relay->held.length >= RELAY_MAX_HELD ||
        !has_room(relay))
        return false;
    return read_into_held(relay);
}

static void use_allowance(struct relay *relay, size_t count)
{
    if (relay->allowance != RELAY_ALL)
        relay->allowance -= count;
}

void relay_allow(struct relay *relay, uint64_t count)
{
    const size_t from_held = count < relay->held.length ? (size_t)count : relay->held.length;
    buffer_add(&relay->out, buffer_bytes(&relay->held).data, from_held);
    buffer_drop(&relay->held, from_held);
    relay->allowance = count;
    use_allowance(relay, from_held);
}

static size_t drain_pipe(struct relay *relay)
{
    const size_t count =
        io_socket_after_write(relay->to, splice(relay->pipe.read_end, NULL, relay->to->fd, NULL,
                                                relay->piped, SPLICE_F_MOVE | SPLICE_F_NONBLOCK));
    relay->piped -= count;
    if (relay->piped == 0)
        pipe_pool_return(relay->pipes, relay->pipe, true);
    return count;
}

/* The last bytes of a stream and its half-close share one packet, and one wake-up of the peer. */
static size_t write_last(struct relay *relay)
{
    const size_t count = io_socket_write_last(relay->to, buffer_bytes(&relay->out));
    buffer_drop(&relay->out, count);
    relay->finished = relay->out.length == 0;
    return count;
}

static size_t write_backlog(struct relay *relay)
{
    if (relay->piped > 0)
        return drain_pipe(relay);
    if (relay->finishing && !relay->to->tls)
        return write_last(relay);
    const size_t count = io_socket_write(relay->to, buffer_bytes(&relay->out));
    buffer_drop(&relay->out, count);
    return count;
}

static size_t capped(const struct relay *relay, size_t size)
{
    return relay->allowance < size ? (size_t)relay->allowance : size;
}

static size_t pass_by_copy(struct relay *relay)
{
    char bytes[COPY_SIZE];
    const size_t count = io_socket_read(relay->from, bytes, capped(relay, read_size(relay)));
    if (count == 0)
        return 0;
    use_allowance(relay, count);
    relay->bulk = count >= BULK_SIZE;
    const size_t sent = io_socket_write(relay->to, (struct reader){bytes, count});
    buffer_add(&relay->out, bytes + sent, count - sent);
    return count;
}

/* splice also moves nothing when urgent data is next, so only recv may mark a socket drained. */
static size_t pass_by_splice(struct relay *relay)
{
    const ssize_t result =
        splice(relay->from->fd, NULL, relay->pipe.write_end, NULL,
               capped(relay, PIPE_POOL_CAPACITY), SPLICE_F_MOVE | SPLICE_F_NONBLOCK);
    if (result <= 0) {
        const bool failed = result < 0 && errno != EAGAIN;
        if (failed)
            io_socket_after_read(relay->from, result);
        pipe_pool_return(relay->pipes, relay->pipe, true);
        size_t count = 0;
        if (!failed)
            count = pass_by_copy(relay);
        relay->bulk = true;
        return count;
    }
    relay->piped = io_socket_after_read(relay->from, result);
    use_allowance(relay, relay->piped);
    relay->bulk = result >= MIN_SPLICE_SIZE;
    drain_pipe(relay);
    return (size_t)result;
}

static size_t pass_allowed(struct relay *relay)
{
    if (!relay->bulk || relay->from->tls || relay->to->tls)
        return pass_by_copy(relay);
    if (!pipe_pool_borrow(relay->pipes, &relay->pipe))
        return pass_by_copy(relay);
    return pass_by_splice(relay);
}

bool relay_move(struct relay *relay)
{
    if (!relay->to->writable || relay->to->write_closed)
        return false;
    if (io_socket_has_backlog(relay->to))
        return io_socket_flush(relay->to);
    if (has_backlog(relay)) {
        const size_t written = write_backlog(relay);
        return written > 0 || relay->to->write_closed;
    }
    if (relay->allowance == 0 || !can_read(relay->from))
        return false;
    const size_t count = pass_allowed(relay);
    return count > 0 || relay->from->ended;
}

bool relay_is_flushed(const struct relay *relay)
{
    return !has_backlog(relay) || relay->to->write_closed;
}

size_t relay_input_memory(const struct relay *relay)
{
    const struct tls_socket *tls = relay->from->tls;
    return relay->held.capacity + (tls ? tls->early.capacity : 0);
}

size_t relay_output_memory(const struct relay *relay)
{
    const struct tls_socket *tls = relay->to->tls;
    return relay->out.capacity + (tls ? tls->records.capacity : 0);
}

void relay_finish(struct relay *relay)
{
    const bool complete = !relay->from->tls || !relay->from->tls->truncated;
    relay->finishing = true;
    if (!relay->finished && relay_is_flushed(relay))
        relay->finished = io_socket_finish(relay->to, complete);
}

void relay_cancel(struct relay *relay)
{
    if (relay->piped > 0)
        pipe_pool_return(relay->pipes, relay->pipe, false);
    buffer_free(&relay->out);
    relay->piped = 0;
    relay->allowance = 0;
    relay->finishing = false;
}
