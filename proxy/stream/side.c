#include "proxy/stream/side.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

/* A peer that vanished, say across a suspend, is noticed within two minutes. */
enum { KEEPALIVE_IDLE_SECONDS = 55, KEEPALIVE_INTERVAL_SECONDS = 10, KEEPALIVE_PROBES = 6 };

void side_open(struct side *side, struct event_base *base, int fd, event_callback_fn callback,
               void *context)
{
    *side = (struct side){.fd = fd, .writable = true};
    event_assign(&side->event, base, fd, EV_READ | EV_WRITE | EV_ET | EV_PERSIST, callback,
                 context);
    if (event_add(&side->event, NULL) < 0) {
        side->error = ENOMEM;
        side->ended = side->deaf = true;
    }
}

void side_keep_alive(struct side *side)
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

void side_note(struct side *side, short what)
{
    side->readable |= (what & EV_READ) != 0;
    side->writable |= (what & EV_WRITE) != 0;
}

size_t side_after_read(struct side *side, ssize_t result)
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
size_t side_after_write(struct side *side, ssize_t result)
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

void side_close(struct side *side, bool cut)
{
    if (side->fd < 0)
        return;
    const struct linger linger = {.l_onoff = cut};
    setsockopt(side->fd, SOL_SOCKET, SO_LINGER, &linger, sizeof linger);
    event_del(&side->event);
    close(side->fd);
    *side = (struct side){.fd = -1};
}
