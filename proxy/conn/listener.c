#include "proxy/conn/listener.h"

#include "common/clock.h"

#include <errno.h>
#include <unistd.h>

enum { MAX_PER_TURN = 32, MAX_AT_END = 8192, BACKOFF_MS = 100 };

static bool accept_one(struct listener *listener)
{
    const int socket = event_get_fd(&listener->event);
    if (listener->role == SOCKET_DNS_DATAGRAM)
        return dns_server_receive(listener->dns_server, socket);

    const int fd = accept4(socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED) {
        /* Back off: with no descriptors left, the socket stays readable and the loop would spin. */
        event_del(&listener->event);
        evtimer_add(&listener->backoff_timer, CLOCK_AFTER(BACKOFF_MS));
    }
    if (fd < 0)
        return false;
    if (listener->role == SOCKET_DNS_STREAM)
        dns_server_start_stream(listener->dns_server, fd);
    else
        connection_start(listener->connections, listener->role, listener->host_port, fd);
    return true;
}

static void accept_up_to(struct listener *listener, int count)
{
    for (int i = 0; i < count; i++) {
        if (!accept_one(listener))
            return;
    }
}

static void on_event(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    struct listener *listener = context;
    if (what & EV_TIMEOUT)
        event_add(&listener->event, NULL);
    else
        accept_up_to(listener, MAX_PER_TURN);
}

void listener_start(struct listener *listener, int fd)
{
    struct event_base *base = listener->connections->gate->base;
    event_assign(&listener->event, base, fd, EV_READ | EV_PERSIST, on_event, listener);
    evtimer_assign(&listener->backoff_timer, base, on_event, listener);
    event_add(&listener->event, NULL);
}

void listener_drain(struct listener *listener)
{
    accept_up_to(listener, MAX_AT_END);
}

void listener_stop(struct listener *listener)
{
    event_del(&listener->backoff_timer);
    event_del(&listener->event);
    close(event_get_fd(&listener->event));
}
