#include "router/sockets.h"

#include "common/memory.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>

static bool enable(int fd, int level, int option)
{
    return setsockopt(fd, level, option, &(int){1}, sizeof(int)) == 0;
}

static bool bind_to(int fd, const struct family *family, const uint8_t *address, uint16_t port)
{
    if (family->number == AF_INET) {
        struct sockaddr_in v4 = {.sin_family = AF_INET, .sin_port = htons(port)};
        memcpy(&v4.sin_addr, address, sizeof v4.sin_addr);
        return bind(fd, (const struct sockaddr *)&v4, sizeof v4) == 0;
    }
    struct sockaddr_in6 v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    memcpy(&v6.sin6_addr, address, sizeof v6.sin6_addr);
    if (!enable(fd, IPPROTO_IPV6, IPV6_V6ONLY))
        return false;
    if (!enable(fd, IPPROTO_IPV6, IPV6_FREEBIND))
        return false;
    return bind(fd, (const struct sockaddr *)&v6, sizeof v6) == 0;
}

/*
 * Accepted sockets inherit these options. With a linger time of 0, a proxy that dies resets its
 * clients.
 */
static bool start_listening(int fd)
{
    const struct linger reset = {.l_onoff = 1};
    if (!enable(fd, IPPROTO_TCP, TCP_NODELAY))
        return false;
    /* A failure costs only speed. */
    setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, FAMILY_CONGESTION_CONTROL,
               strlen(FAMILY_CONGESTION_CONTROL));
    if (setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset) != 0)
        return false;
    return listen(fd, SOMAXCONN) == 0;
}

static bool prepare(int fd, enum socket_role role, const struct family *family, uint16_t port)
{
    static const uint8_t any[16];
    const bool v4 = family->number == AF_INET;
    const int level = v4 ? IPPROTO_IP : IPPROTO_IPV6;
    switch (role) {
    case SOCKET_DNS_DATAGRAM:
        /* A reply must come from whichever address the query went to. */
        if (!enable(fd, level, v4 ? IP_PKTINFO : IPV6_RECVPKTINFO))
            return false;
        return bind_to(fd, family, any, port);
    case SOCKET_DNS_STREAM:
        if (!bind_to(fd, family, any, port))
            return false;
        return listen(fd, SOMAXCONN) == 0;
    case SOCKET_CAPTURE:
        if (!enable(fd, level, v4 ? IP_TRANSPARENT : IPV6_TRANSPARENT))
            return false;
        if (!bind_to(fd, family, family->source, port))
            return false;
        return start_listening(fd);
    default:
        if (!bind_to(fd, family, family->loopback, port))
            return false;
        return start_listening(fd);
    }
}

int sockets_open(enum socket_role role, const struct family *family, uint16_t port)
{
    const int type = role == SOCKET_DNS_DATAGRAM ? SOCK_DGRAM : SOCK_STREAM;
    const int fd = socket(family->number, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    if (prepare(fd, role, family, port))
        return fd;
    memory_auto_close(&fd);
    return -1;
}

bool sockets_supports_family(const struct family *family)
{
    AUTO_CLOSE const int fd = socket(family->number, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return fd >= 0;
}
