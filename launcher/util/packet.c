#include "launcher/util/packet.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(PACKET_MAX_FDS * sizeof(int))];
};

bool packet_send(int socket, void *content, size_t length, const struct packet_fds *fds)
{
    struct iovec part = {content, length};
    struct msghdr packet = {.msg_iov = &part, .msg_iovlen = 1};
    union control control = {.space = {0}};
    if (fds && fds->count > 0) {
        const size_t size = fds->count * sizeof(int);
        control.header.cmsg_len = CMSG_LEN(size);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), fds->items, size);
        packet.msg_control = &control;
        packet.msg_controllen = CMSG_SPACE(size);
    }
    return sendmsg(socket, &packet, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

ssize_t packet_receive(int socket, void *content, size_t size, struct packet_fds *fds)
{
    struct iovec part = {content, size};
    union control control = {.space = {0}};
    struct msghdr packet = {
        .msg_iov = &part,
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = fds ? sizeof control : 0,
    };
    const ssize_t length = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    if (!fds)
        return length;
    fds->count = 0;
    if (length >= 0 && control.header.cmsg_type == SCM_RIGHTS) {
        fds->count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(fds->items, CMSG_DATA(&control.header), fds->count * sizeof(int));
    }
    return length;
}

bool packet_await(int socket, void *content, size_t size, struct packet_fds *fds)
{
    TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, -1));
    return packet_receive(socket, content, size, fds) == (ssize_t)size;
}

void packet_close_fds(struct packet_fds *fds)
{
    while (fds->count > 0)
        close(fds->items[--fds->count]);
}
