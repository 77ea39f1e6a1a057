#include "proxy/io/socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

/* A peer that vanished, say across a suspend, is noticed within two minutes. */
enum { KEEPALIVE_IDLE_SECONDS = 55, KEEPALIVE_INTERVAL_SECONDS = 10, KEEPALIVE_PROBES = 6 };

void io_socket_open(struct io_socket *side, struct event_base *base, int fd,
                    event_callback_fn callback, void *context)
{
    *side = (struct io_socket){.fd = fd, .writable = true};
    event_assign(&side->event, base, fd, EV_READ | EV_WRITE | EV_ET | EV_PERSIST, callback,
                 context);
    if (event_add(&side->event, NULL) < 0) {
        side->error = ENOMEM;
        side->ended = side->deaf = true;
    }
}

void io_socket_keep_alive(struct io_socket *side)
{
    if (side->fd < 0 || side->kept_alive)
        return;
    side->kept_alive = true;
    setsockopt(side->fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_IDLE_SECONDS}, sizeof(int));
    setsockopt(side->fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){KEEPALIVE_INTERVAL_SECONDS},
               sizeof(int));
    setsockopt(side->fd, IPPROTO_TCP, TCP_KEEPCNT, &(int){KEEPALIVE_PROBES}, sizeof(int));
    setsockopt(side->fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
}

void io_socket_note(struct io_socket *side, short what)
{
    side->readable |= (what & EV_READ) != 0;
    side->writable |= (what & EV_WRITE) != 0;
}

size_t io_socket_after_read(struct io_socket *side, ssize_t result)
{
    if (result > 0) {
        side->bytes_read += (size_t)result;
        return (size_t)result;
    }
    side->readable = false;
    if (result < 0 && errno == EAGAIN)
        return 0;
    side->ended = true;
    if (result < 0 && errno != EPIPE)
        side->error = errno;
    return 0;
}

/* EPIPE follows an orderly close. Any other error is reported once, maybe here and not on read. */
size_t io_socket_after_write(struct io_socket *side, ssize_t result)
{
    if (result >= 0) {
        side->bytes_written += (size_t)result;
        return (size_t)result;
    }
    side->writable = false;
    if (errno == EAGAIN)
        return 0;
    side->deaf = side->readable = true;
    if (errno != EPIPE)
        side->error = errno;
    return 0;
}

size_t io_socket_read(struct io_socket *side, char *bytes, size_t size)
{
    if (!side->session)
        return io_socket_after_read(side, recv(side->fd, bytes, size, 0));
    const size_t count = io_socket_after_read(side, tls_socket_read(side->session, bytes, size));
    side->readable &= !side->session->dry;
    return count;
}

bool io_socket_has_backlog(const struct io_socket *side)
{
    return side->session && side->session->records.length > 0;
}

bool io_socket_flush(struct io_socket *side)
{
    if (!io_socket_has_backlog(side) || !side->writable || side->deaf)
        return false;
    const struct reader records = buffer_bytes(&side->session->records);
    const ssize_t result = send(side->fd, records.data, records.length, MSG_NOSIGNAL);
    if (result < 0)
        io_socket_after_write(side, result);
    else
        buffer_drop(&side->session->records, (size_t)result);
    return result > 0 || side->deaf;
}

size_t io_socket_write(struct io_socket *side, struct reader bytes)
{
    if (!side->session)
        return io_socket_after_write(side, send(side->fd, bytes.data, bytes.length, MSG_NOSIGNAL));
    const size_t count = io_socket_after_write(side, tls_socket_write(side->session, bytes));
    io_socket_flush(side);
    return count;
}

bool io_socket_finish(struct io_socket *side, bool whole)
{
    if (side->session && whole)
        tls_socket_close(side->session);
    io_socket_flush(side);
    if (side->deaf)
        return true;
    if (io_socket_has_backlog(side))
        return false;
    shutdown(side->fd, SHUT_WR);
    return true;
}

void io_socket_close(struct io_socket *side, bool cut)
{
    if (side->fd < 0)
        return;
    const struct linger linger = {.l_onoff = cut};
    setsockopt(side->fd, SOL_SOCKET, SO_LINGER, &linger, sizeof linger);
    event_del(&side->event);
    close(side->fd);
    tls_socket_free(side->session);
    *side = (struct io_socket){.fd = -1};
}
