#include "launcher/backend/netns.h"

#include "common/memory.h"

#include <sys/socket.h>

void netns_send_listeners(const struct router *router, int proxy)
{
    for (size_t i = 0; i < router->socket_count; i++) {
        const struct message message = {MESSAGE_LISTENER, .as.listener = {router->sockets[i].role}};
        const bool sent = message_send(proxy, &message, router->sockets[i].fd);
        /* If the proxy is gone, the supervisor knows why, and starts no command. */
        if (!sent && errno != EPIPE && errno != ECONNRESET)
            error_fatal("cannot hand a socket to the proxy: %m");
        close(router->sockets[i].fd);
    }
    close(proxy);
}

void netns_send_netfilter(const struct router *router, int channel)
{
    message_send(channel, &(struct message){.type = MESSAGE_NETFILTER}, router->netfilter);
    memory_auto_close(&router->netfilter);
}

bool netns_serve_socket(int channel)
{
    struct message request;
    const enum message_result result =
        message_receive(channel, ROUTE_SOCKET_REQUESTS, &request, NULL);
    if (result != MESSAGE_RECEIVED)
        return result == MESSAGE_NONE;
    AUTO_CLOSE const int fd =
        socket(request.as.socket_request.family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    const struct message reply = {MESSAGE_SOCKET_MADE, .as.socket_reply = {fd < 0 ? errno : 0}};
    message_send(channel, &reply, fd);
    return true;
}
