#include "common/message.h"

#include "common/memory.h"
#include "common/text.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

#define PAYLOAD(member) sizeof(((union message_payload *)NULL)->member)

static const struct {
    enum message_route route;
    size_t payload_size;
} TYPES[MESSAGE_TYPE_COUNT] = {
    [MESSAGE_LISTENER] = {ROUTE_SANDBOX_TO_PROXY, PAYLOAD(listener)},
    [MESSAGE_SANDBOX_READY] = {ROUTE_SANDBOX_TO_SUPERVISOR, PAYLOAD(ready)},
    [MESSAGE_REMOUNTED] = {ROUTE_SANDBOX_TO_SUPERVISOR, PAYLOAD(remount)},
    [MESSAGE_UNPROTECTED] = {ROUTE_SANDBOX_TO_SUPERVISOR, PAYLOAD(remount)},
    [MESSAGE_STOPPED] = {ROUTE_SANDBOX_TO_SUPERVISOR, PAYLOAD(signal)},
    [MESSAGE_EXITED] = {ROUTE_SANDBOX_TO_SUPERVISOR, PAYLOAD(exited)},
    [MESSAGE_START] = {ROUTE_SUPERVISOR_TO_SANDBOX, 0},
    [MESSAGE_SIGNAL] = {ROUTE_SUPERVISOR_TO_SANDBOX, PAYLOAD(signal)},
    [MESSAGE_SIGNAL_GROUP] = {ROUTE_SUPERVISOR_TO_SANDBOX, PAYLOAD(signal)},
    [MESSAGE_PID_FILE] = {ROUTE_SUPERVISOR_TO_SANDBOX, PAYLOAD(pid_file)},
    [MESSAGE_ADD_FILES] = {ROUTE_SUPERVISOR_TO_SANDBOX, 0},
    [MESSAGE_FILES_ADDED] = {ROUTE_SANDBOX_TO_SUPERVISOR, PAYLOAD(files_added)},
    [MESSAGE_EXEC] = {ROUTE_SUPERVISOR_TO_SANDBOX, 0},
    [MESSAGE_EXEC_FAILED] = {ROUTE_SANDBOX_TO_SUPERVISOR, PAYLOAD(exec_failed)},
    [MESSAGE_MAKE_SOCKET] = {ROUTE_SOCKET_REQUESTS, PAYLOAD(socket_request)},
    [MESSAGE_SOCKET_MADE] = {ROUTE_SOCKET_REPLIES, PAYLOAD(socket_reply)},
    [MESSAGE_NETFILTER] = {ROUTE_SOCKET_REPLIES, 0},
    [MESSAGE_HOST_PORT] = {ROUTE_SUPERVISOR_TO_PROXY, PAYLOAD(forward)},
    [MESSAGE_INBOUND_OUTER] = {ROUTE_SUPERVISOR_TO_PROXY, 0},
    [MESSAGE_INBOUND_INNER] = {ROUTE_SUPERVISOR_TO_PROXY, PAYLOAD(forward)},
    [MESSAGE_RULES] = {ROUTE_SUPERVISOR_TO_PROXY, 0},
    [MESSAGE_ANSWER] = {ROUTE_SUPERVISOR_TO_PROXY, PAYLOAD(answer)},
    [MESSAGE_LATE_HELPER] = {ROUTE_SUPERVISOR_TO_PROXY, 0},
    [MESSAGE_SECRET] = {ROUTE_SUPERVISOR_TO_PROXY, PAYLOAD(secret)},
    [MESSAGE_PAUSE] = {ROUTE_SUPERVISOR_TO_PROXY, 0},
    [MESSAGE_RESUME] = {ROUTE_SUPERVISOR_TO_PROXY, 0},
    [MESSAGE_FINISH] = {ROUTE_SUPERVISOR_TO_PROXY, 0},
    [MESSAGE_CA_CERTIFICATE] = {ROUTE_PROXY_TO_SUPERVISOR, 0},
    [MESSAGE_PROXY_READY] = {ROUTE_PROXY_TO_SUPERVISOR, 0},
    [MESSAGE_QUESTION] = {ROUTE_PROXY_TO_SUPERVISOR, PAYLOAD(question)},
    [MESSAGE_LOG_FAILED] = {ROUTE_PROXY_TO_SUPERVISOR, PAYLOAD(log_failed)},
    [MESSAGE_DENIAL_COUNT] = {ROUTE_PROXY_TO_SUPERVISOR, PAYLOAD(denials)},
    [MESSAGE_PLACEHOLDER_IN_URL] = {ROUTE_PROXY_TO_SUPERVISOR, PAYLOAD(placeholder)},
    [MESSAGE_FINISHED] = {ROUTE_PROXY_TO_SUPERVISOR, PAYLOAD(finished)},
    [MESSAGE_INNER_SOCKET] = {ROUTE_SUPERVISOR_TO_PROXY, 0},
    [MESSAGE_SOCKET_WANTED] = {ROUTE_PROXY_TO_SUPERVISOR, PAYLOAD(socket_request)},
    [MESSAGE_TLS_HELPER_WANTED] = {ROUTE_PROXY_TO_SUPERVISOR, 0},
    [MESSAGE_INSIDE_CLIENT] = {ROUTE_PROXY_TO_SUPERVISOR, PAYLOAD(inside)},
    [MESSAGE_TLS_SESSION] = {ROUTE_PROXY_TO_TLS_HELPER, 0},
    [MESSAGE_TLS_CONNECT] = {ROUTE_PROXY_TO_TLS_HELPER, PAYLOAD(tls_connect)},
    [MESSAGE_TLS_ACCEPT] = {ROUTE_PROXY_TO_TLS_HELPER, PAYLOAD(tls_connect)},
    [MESSAGE_TLS_PLAIN] = {ROUTE_PROXY_TO_TLS_HELPER, 0},
    [MESSAGE_TLS_TRUNCATE] = {ROUTE_PROXY_TO_TLS_HELPER, 0},
    [MESSAGE_TLS_TRUNCATED] = {ROUTE_TLS_HELPER_TO_PROXY, 0},
    [MESSAGE_TLS_RESET] = {ROUTE_PROXY_TO_TLS_HELPER, 0},
    [MESSAGE_TLS_READY] = {ROUTE_TLS_HELPER_TO_PROXY, 0},
    [MESSAGE_TLS_FAILED] = {ROUTE_TLS_HELPER_TO_PROXY, PAYLOAD(tls_failed)},
    [MESSAGE_TLS_ENDED] = {ROUTE_TLS_HELPER_TO_PROXY, 0},
    [MESSAGE_TRACER] = {ROUTE_SUPERVISOR_TO_PROXY, 0},
    [MESSAGE_TRACE_COMMAND] = {ROUTE_SANDBOX_TO_TRACER, 0},
    [MESSAGE_TRACE_LISTENER] = {ROUTE_SANDBOX_TO_TRACER, 0},
    [MESSAGE_CLIENT_SOCKET] = {ROUTE_TRACER_TO_PROXY, PAYLOAD(client)},
};

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

bool message_try_channel(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) == 0;
}

void message_channel(int ends[2])
{
    if (!message_try_channel(ends))
        error_fatal("cannot make a socket pair: %m");
}

struct message_destination message_destination(const char *host, uint16_t port)
{
    struct message_destination destination = {.port = port};
    text_copy(destination.host, sizeof destination.host, host);
    return destination;
}

bool message_send(int channel, const struct message *message, int fd)
{
    /* An initialiser leaves the rest of a union undefined, so only the payload is copied. */
    struct message copy;
    memset(&copy, 0, sizeof copy);
    copy.type = message->type;
    memcpy(&copy.as, &message->as, TYPES[message->type].payload_size);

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

bool message_send_signal(int channel, enum message_type type, int number)
{
    return message_send(channel, &(struct message){type, .as.signal = {number}}, -1);
}

static bool is_terminated(const struct message_destination *destination)
{
    return memchr(destination->host, '\0', sizeof destination->host) != NULL;
}

static bool has_valid_payload(const struct message *message)
{
    const union message_payload *as = &message->as;
    switch (message->type) {
    case MESSAGE_LISTENER:
        return as->listener.role < SOCKET_ROLE_COUNT;
    case MESSAGE_SANDBOX_READY:
        return as->ready.capturing <= 1;
    case MESSAGE_STOPPED:
    case MESSAGE_SIGNAL:
    case MESSAGE_SIGNAL_GROUP:
        return as->signal.number > 0 && as->signal.number < NSIG;
    case MESSAGE_PID_FILE:
        return as->pid_file.slot < MESSAGE_MAX_PID_FILES;
    case MESSAGE_EXITED:
        return as->exited.limits_hit <= (HIT_MEMORY | HIT_PIDS);
    case MESSAGE_TLS_CONNECT:
    case MESSAGE_TLS_ACCEPT:
        return is_terminated(&as->tls_connect);
    case MESSAGE_TLS_FAILED:
        return memchr(as->tls_failed.text, '\0', sizeof as->tls_failed.text) != NULL &&
               as->tls_failed.bad_certificate <= 1;
    case MESSAGE_PLACEHOLDER_IN_URL:
        return memchr(as->placeholder.name, '\0', sizeof as->placeholder.name) != NULL;
    case MESSAGE_CLIENT_SOCKET:
        return memchr(as->client.program, '\0', sizeof as->client.program) != NULL;
    case MESSAGE_SOCKET_WANTED:
    case MESSAGE_MAKE_SOCKET:
        return as->socket_request.family == AF_INET || as->socket_request.family == AF_INET6;
    case MESSAGE_ANSWER:
        return is_terminated(&as->answer.destination) && as->answer.reason < REASON_COUNT &&
               as->answer.scope <= ANSWER_FOR_RUN;
    case MESSAGE_INSIDE_CLIENT:
        return as->inside.service >= INSIDE_RULES && as->inside.service < INSIDE_SERVICE_END;
    case MESSAGE_QUESTION:
        return is_terminated(&as->question.destination);
    case MESSAGE_DENIAL_COUNT:
        return is_terminated(&as->denials.destination) && as->denials.reason < REASON_COUNT &&
               as->denials.address_class < ADDRESS_CLASS_COUNT && as->denials.of_requests <= 1;
    default:
        return true;
    }
}

static bool is_valid(const struct message *message, enum message_route route)
{
    return message->type < MESSAGE_TYPE_COUNT && TYPES[message->type].route == route &&
           has_valid_payload(message);
}

enum message_result message_receive(int channel, enum message_route route, struct message *message,
                                    int *fd)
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
    /*
     * If the peer closed with messages unread, the kernel reports a reset ahead of the messages
     * that the peer sent last.
     */
    if (length < 0 && errno == ECONNRESET)
        length = recvmsg(channel, &packet, MSG_CMSG_CLOEXEC);
    if (length < 0)
        return errno == EAGAIN || errno == EINTR ? MESSAGE_NONE : MESSAGE_CLOSED;

    int received_fd = -1;
    if (packet.msg_controllen >= CMSG_LEN(sizeof received_fd) &&
        control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&received_fd, CMSG_DATA(&control.header), sizeof received_fd);
    const bool is_whole =
        length == (ssize_t)sizeof *message && !(packet.msg_flags & (MSG_TRUNC | MSG_CTRUNC));
    if (!is_whole || !is_valid(message, route)) {
        memory_auto_close(&received_fd);
        return MESSAGE_CLOSED;
    }
    if (fd)
        *fd = received_fd;
    return MESSAGE_RECEIVED;
}

bool message_await(int channel, enum message_route route, int timeout_ms, struct message *message,
                   int *fd)
{
    for (;;) {
        const enum message_result result = message_receive(channel, route, message, fd);
        if (result != MESSAGE_NONE)
            return result == MESSAGE_RECEIVED;
        if (poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, timeout_ms) == 0)
            return false;
    }
}
