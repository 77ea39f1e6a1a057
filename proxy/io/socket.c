#include "proxy/io/socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

/* A peer that vanished, for example during a suspend, is noticed within two minutes. */
enum { KEEPALIVE_IDLE_SECONDS = 55, KEEPALIVE_INTERVAL_SECONDS = 10, KEEPALIVE_PROBES = 6 };

void io_socket_open(struct io_socket *sock, struct event_base *base, int fd,
                    event_callback_fn callback, void *context)
{
    *sock = (struct io_socket){.fd = fd, .writable = true};
    event_assign(&sock->event, base, fd, EV_READ | EV_WRITE | EV_ET | EV_PERSIST, callback,
                 context);
    if (event_add(&sock->event, NULL) < 0) {
        sock->error = ENOMEM;
        sock->ended = sock->write_closed = true;
    }
}

void io_socket_keep_alive(struct io_socket *sock)
{
    if (sock->fd < 0 || sock->kept_alive)
        return;
    sock->kept_alive = true;
    setsockopt(sock->fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_IDLE_SECONDS}, sizeof(int));
    setsockopt(sock->fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){KEEPALIVE_INTERVAL_SECONDS},
               sizeof(int));
    setsockopt(sock->fd, IPPROTO_TCP, TCP_KEEPCNT, &(int){KEEPALIVE_PROBES}, sizeof(int));
    setsockopt(sock->fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
}

void io_socket_mark_ready(struct io_socket *sock, short what)
{
    sock->readable |= (what & EV_READ) != 0;
    sock->writable |= (what & EV_WRITE) != 0;
}

size_t io_socket_after_read(struct io_socket *sock, ssize_t result)
{
    if (result > 0) {
        sock->bytes_read += (size_t)result;
        return (size_t)result;
    }
    sock->readable = false;
    if (result < 0 && errno == EAGAIN)
        return 0;
    sock->ended = true;
    if (result < 0 && errno != EPIPE)
        sock->error = errno;
    return 0;
}

/*
 * EPIPE follows an orderly close. Any other error is reported only once, so a write may see an
 * error that no read will.
 */
size_t io_socket_after_write(struct io_socket *sock, ssize_t result)
{
    if (result >= 0) {
        sock->bytes_written += (size_t)result;
        return (size_t)result;
    }
    sock->writable = false;
    if (errno == EAGAIN)
        return 0;
    sock->write_closed = sock->readable = true;
    if (errno != EPIPE)
        sock->error = errno;
    return 0;
}

size_t io_socket_read(struct io_socket *sock, char *bytes, size_t size)
{
    if (!sock->tls)
        return io_socket_after_read(sock, recv(sock->fd, bytes, size, 0));
    const size_t count = io_socket_after_read(sock, tls_socket_read(sock->tls, bytes, size));
    sock->readable &= !sock->tls->would_block;
    return count;
}

bool io_socket_has_backlog(const struct io_socket *sock)
{
    return sock->tls && sock->tls->records.length > 0;
}

bool io_socket_flush(struct io_socket *sock)
{
    if (!io_socket_has_backlog(sock) || !sock->writable || sock->write_closed)
        return false;
    const struct reader records = buffer_bytes(&sock->tls->records);
    const ssize_t result = send(sock->fd, records.data, records.length, MSG_NOSIGNAL);
    if (result < 0)
        io_socket_after_write(sock, result);
    else
        buffer_drop(&sock->tls->records, (size_t)result);
    return result > 0 || sock->write_closed;
}

size_t io_socket_write(struct io_socket *sock, struct reader bytes)
{
    if (!sock->tls)
        return io_socket_after_write(sock, send(sock->fd, bytes.data, bytes.length, MSG_NOSIGNAL));
    const size_t count = io_socket_after_write(sock, tls_socket_write(sock->tls, bytes));
    io_socket_flush(sock);
    return count;
}

size_t io_socket_write_last(struct io_socket *sock, struct reader bytes)
{
    const size_t count = io_socket_after_write(
        sock, send(sock->fd, bytes.data, bytes.length, MSG_NOSIGNAL | MSG_MORE));
    if (count == bytes.length)
        shutdown(sock->fd, SHUT_WR);
    return count;
}

bool io_socket_finish(struct io_socket *sock, bool complete)
{
    if (sock->tls && complete)
        tls_socket_close(sock->tls);
    io_socket_flush(sock);
    if (sock->write_closed)
        return true;
    if (io_socket_has_backlog(sock))
        return false;
    shutdown(sock->fd, SHUT_WR);
    return true;
}

void io_socket_close(struct io_socket *sock, bool reset)
{
    if (sock->fd < 0)
        return;
    const struct linger linger = {.l_onoff = reset};
    setsockopt(sock->fd, SOL_SOCKET, SO_LINGER, &linger, sizeof linger);
    event_del(&sock->event);
    close(sock->fd);
    tls_socket_free(sock->tls);
    *sock = (struct io_socket){.fd = -1};
}
