#include "launcher/supervisor/listen.h"

#include "common/memory.h"
#include "common/message.h"

#include <netinet/tcp.h>

void listen_set_options(int fd)
{
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

bool listen_on_host(const struct address *address, uint16_t *port, int channel, struct error *error)
{
    union socket_address name;
    const socklen_t length = address_to_socket(address, *port, &name);
    AUTO_CLOSE const int fd =
        socket(name.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    listen_set_options(fd);
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    return (fd >= 0 && bind(fd, &name.any, length) == 0 && listen(fd, SOMAXCONN) == 0 &&
            getsockname(fd, &name.any, &(socklen_t){sizeof name}) == 0 &&
            address_from_socket(&name.any, &(struct address){0}, port) &&
            message_send(channel, &(struct message){.type = MESSAGE_SOCKET, .value = SOCKET_SHARED},
                         fd)) ||
           error_set(error, "cannot listen on port %u: %m", *port);
}
