#include "proxy/gate/client_programs.h"

#include "allowlist/address.h"
#include "common/clock.h"
#include "common/memory.h"

#include <string.h>

/* A held socket stays open even if its program closes it, so it is checked often. */
enum { MAX_HELD = 64, CHECK_MS = 1, MAX_HOLD_MS = 1000, MAX_MESSAGES_AT_ONCE = 1024 };

struct held_socket {
    int fd;
    int64_t since_ms;
    struct message_client client;
};

struct client_programs {
    int channel;
    struct event *readable;
    struct event *timer;
    struct held_socket held[MAX_HELD];
    size_t held_count;
    struct message_client by_port[UINT16_MAX + 1];
};

static uint16_t port_of(const union socket_address *name)
{
    struct address address;
    uint16_t port = 0;
    address_from_socket(&name->any, &address, &port);
    return port;
}

/* Notes the socket's program and closes the socket, unless it may yet get a port. */
static bool try_release(struct client_programs *programs, const struct held_socket *socket)
{
    union socket_address name = {0};
    getsockname(socket->fd, &name.any, &(socklen_t){sizeof name});
    const uint16_t port = port_of(&name);
    if (port == 0 && clock_ms() - socket->since_ms < MAX_HOLD_MS)
        return false;
    if (port != 0)
        programs->by_port[port] = socket->client;
    close(socket->fd);
    return true;
}

static void release_connected(struct client_programs *programs)
{
    for (size_t i = programs->held_count; i-- > 0;) {
        if (try_release(programs, &programs->held[i]))
            programs->held[i] = programs->held[--programs->held_count];
    }
}

/* Returns false if there is no further message. */
static bool receive_socket(struct client_programs *programs)
{
    struct message message;
    int fd = -1;
    message_receive(programs->channel, ROUTE_TRACER_TO_PROXY, &message, &fd);
    if (fd < 0)
        return false;
    const struct held_socket socket = {fd, clock_ms(), message.as.client};
    if (try_release(programs, &socket))
        return true;
    if (programs->held_count == MAX_HELD)
        close(fd);
    else
        programs->held[programs->held_count++] = socket;
    return true;
}

static void update(struct client_programs *programs)
{
    release_connected(programs);
    for (int i = 0; i < MAX_MESSAGES_AT_ONCE && receive_socket(programs); i++)
        continue;
    if (programs->held_count > 0 && !evtimer_pending(programs->timer, NULL))
        evtimer_add(programs->timer, CLOCK_AFTER(CHECK_MS));
}

static void on_event(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    update(context);
}

struct client_programs *client_programs_new(struct event_base *base, int channel)
{
    struct client_programs *programs = memory_zeroed(sizeof *programs);
    programs->channel = channel;
    programs->readable =
        memory_checked(event_new(base, channel, EV_READ | EV_ET | EV_PERSIST, on_event, programs));
    programs->timer = memory_checked(evtimer_new(base, on_event, programs));
    event_add(programs->readable, NULL);
    return programs;
}

void client_programs_take(struct client_programs *programs, int client,
                          char out[MESSAGE_PROGRAM_SIZE])
{
    update(programs);
    union socket_address peer = {0};
    getpeername(client, &peer.any, &(socklen_t){sizeof peer});
    struct message_client *found = &programs->by_port[port_of(&peer)];
    memcpy(out, found->program, MESSAGE_PROGRAM_SIZE);
    *found->program = '\0';
}

void client_programs_free(struct client_programs *programs)
{
    if (!programs)
        return;
    for (size_t i = 0; i < programs->held_count; i++)
        close(programs->held[i].fd);
    event_free(programs->readable);
    event_free(programs->timer);
    close(programs->channel);
    free(programs);
}
