#include "common/message.h"

#include "common/error.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

void message_channel(int ends[2])
{
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        error_fatal("cannot make a socket pair: %m");
}

bool message_send(int channel, const struct message *message, int fd)
{
    struct message copy = *message;
    struct iovec part = {&copy, sizeof copy};
    struct msghdr packet = {.msg_iov = &part, .msg_iovlen = 1};
    union control control = {.space = {0}};
    if (fd >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof fd);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
        packet.msg_control = &control;
        packet.msg_controllen = sizeof control;
    }
    return sendmsg(channel, &packet, MSG_NOSIGNAL) == (ssize_t)sizeof copy;
}

bool message_send_value(int channel, enum message_type type, uint32_t value)
{
    return message_send(channel, &(struct message){.type = type, .value = value}, -1);
}

enum message_result message_receive(int channel, struct message *message, int *fd)
{
    struct iovec part = {message, sizeof *message};
    union control control;
    struct msghdr packet = {
        .msg_iov = &part,
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = fd ? CMSG_LEN(sizeof *fd) : 0,
    };
    ssize_t length = recvmsg(channel, &packet, MSG_CMSG_CLOEXEC);
    /* A peer that left with messages unread gives a reset first, ahead of what it had sent. */
    if (length < 0 && errno == ECONNRESET)
        length = recvmsg(channel, &packet, MSG_CMSG_CLOEXEC);
    if (length < 0)
        return errno == EAGAIN || errno == EINTR ? MESSAGE_NONE : MESSAGE_CLOSED;

    int carried = -1;
    if (packet.msg_controllen >= CMSG_LEN(sizeof carried) && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&carried, CMSG_DATA(&control.header), sizeof carried);
    if (length != (ssize_t)sizeof *message || (packet.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) ||
        message->type >= MESSAGE_TYPE_COUNT || !memchr(message->text, 0, sizeof message->text)) {
        if (carried >= 0)
            close(carried);
        return MESSAGE_CLOSED;
    }
    if (fd)
        *fd = carried;
    return MESSAGE_RECEIVED;
}

bool message_await(int channel, int timeout_ms, struct message *message, int *fd)
{
    for (;;) {
        const enum message_result result = message_receive(channel, message, fd);
        if (result != MESSAGE_NONE)
            return result == MESSAGE_RECEIVED;
        if (poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, timeout_ms) == 0)
            return false;
    }
}
