#include "launcher/supervisor/inner_sockets.h"

#include "common/memory.h"
#include "common/message.h"

#include <poll.h>

static void request_socket(int channel, struct inner_socket *socket, enum address_family family)
{
    socket->state = INNER_SOCKET_REQUESTED;
    const struct message message = {
        MESSAGE_MAKE_SOCKET, .as.socket_request = {family == ADDRESS_V4 ? AF_INET : AF_INET6}};
    if (!message_send(channel, &message, -1))
        *socket = (struct inner_socket){INNER_SOCKET_ANSWERED, -1, errno};
}

static void receive_socket(int channel, struct inner_socket *socket)
{
    struct message reply;
    int fd = -1;
    const enum message_result result = message_receive(channel, ROUTE_SOCKET_REPLIES, &reply, &fd);
    if (result == MESSAGE_RECEIVED)
        *socket = (struct inner_socket){INNER_SOCKET_ANSWERED, fd, reply.as.socket_reply.error};
    else if (result == MESSAGE_CLOSED)
        *socket = (struct inner_socket){INNER_SOCKET_ANSWERED, -1, EPIPE};
}

/* Only one request is outstanding at a time, so a reply needs no request ID. */
bool inner_sockets_poll(struct inner_sockets *sockets)
{
    for (enum address_family family = ADDRESS_V4; family <= ADDRESS_V6; family++) {
        struct inner_socket *socket = &sockets->by_family[family];
        if (socket->state == INNER_SOCKET_NONE)
            request_socket(sockets->channel, socket, family);
        if (socket->state == INNER_SOCKET_REQUESTED)
            receive_socket(sockets->channel, socket);
        if (socket->state == INNER_SOCKET_REQUESTED)
            return false;
    }
    return true;
}

bool inner_sockets_wait(struct inner_sockets *sockets, int timeout_ms)
{
    while (!inner_sockets_poll(sockets)) {
        if (poll(&(struct pollfd){.fd = sockets->channel, .events = POLLIN}, 1, timeout_ms) == 0)
            return false;
    }
    return true;
}

int inner_sockets_take(struct inner_sockets *sockets, enum address_family family)
{
    struct inner_socket *socket = &sockets->by_family[family];
    if (socket->state != INNER_SOCKET_ANSWERED) {
        errno = ETIMEDOUT;
        return -1;
    }
    socket->state = INNER_SOCKET_NONE;
    errno = socket->error;
    return socket->fd;
}

void inner_sockets_close(struct inner_sockets *sockets)
{
    for (enum address_family family = ADDRESS_V4; family <= ADDRESS_V6; family++) {
        const int fd = inner_sockets_take(sockets, family);
        memory_auto_close(&fd);
    }
}
