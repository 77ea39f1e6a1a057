/*
 * Messages between the supervisor, the proxy and init. Each is one fixed-size packet on a
 * SOCK_SEQPACKET pair and may carry a descriptor. The receiver checks every field that it uses.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum message_type {
    /* init to the proxy */
    MESSAGE_SOCKET, /* value: enum socket_role; carries the socket */

    /* init to the supervisor */
    MESSAGE_SANDBOX_READY, /* value: whether capture works; carries the pty's master, if any */
    MESSAGE_REMOUNTED,     /* id: which protected path was covered again */
    MESSAGE_UNPROTECTED,   /* id: which one could not be, so that init ends the run; value: errno */
    MESSAGE_STOPPED,       /* value: the signal that stopped the command */
    MESSAGE_EXITED, /* value: the command's wait status, count: its CPU time in ms, detail: enum
                       limit_hit */

    /* the supervisor to init */
    MESSAGE_START,        /* carries the compiled seccomp filter */
    MESSAGE_SIGNAL,       /* value: a signal for the command */
    MESSAGE_SIGNAL_GROUP, /* value: a signal for the foreground job */
    MESSAGE_MAKE_SOCKET, /* on a channel of its own; value: the family. The reply has errno there */

    /* the supervisor to the proxy */
    MESSAGE_HOST_PORT,     /* carries a listener inside; port: where it leads on the host */
    MESSAGE_INBOUND_OUTER, /* carries a connection to a published port. The next message is its
                        other half: */
    MESSAGE_INBOUND_INNER, /* carries the one made inside, unless nothing listens there; port: the
                            * host's
                            */
    MESSAGE_RULES,         /* carries a file with the policy that replaces the one in force */
    MESSAGE_ANSWER, /* text, port, value: enum reason ("rule": judge anew), detail: its scope */
    MESSAGE_PAUSE,
    MESSAGE_RESUME,
    MESSAGE_FINISH,

    /* the proxy to the supervisor */
    MESSAGE_CA_CERTIFICATE, /* only in a run that inspects; carries a file with its certificate */
    MESSAGE_PROXY_READY,
    MESSAGE_QUESTION,     /* text, port, detail: the client's own port */
    MESSAGE_LOG_FAILED,   /* value: errno */
    MESSAGE_DENIAL_COUNT, /* text, port, value: enum reason, detail: enum guard_class, count, id: of
                      requests? */
    MESSAGE_FINISHED,     /* its last message; count: the refusals that are in no tally */

    MESSAGE_TYPE_COUNT
};

/* What a socket inside the sandbox is for. */
enum socket_role {
    SOCKET_HTTP,
    SOCKET_SOCKS,
    SOCKET_CAPTURE,
    SOCKET_DNS_STREAM,
    SOCKET_DNS_DATAGRAM,
    SOCKET_HOST_PORT,
    SOCKET_SHARED, /* of a proxy that runs alone: HTTP and SOCKS5, from clients that it checks */
    SOCKET_ROLE_COUNT
};

/* The proxy has no more questions than this open, so they never fill the channel. */
enum { MESSAGE_MAX_QUESTIONS = 32 };

enum { MESSAGE_MAX_FORWARDS = 32 };

enum answer_scope {
    ANSWER_FOR_WAITING,
    ANSWER_FOR_NEXT, /* the same, but if no connection is waiting, then for the next one */
    ANSWER_FOR_RUN,
};

/* What a container's driver has seen of its cgroup. */
enum limit_hit { HIT_MEMORY = 1, HIT_PIDS = 2 };

struct message {
    enum message_type type;
    uint32_t id;
    uint64_t count;
    uint32_t value;
    uint16_t detail;
    uint16_t port;
    char text[256];
};

enum message_result { MESSAGE_RECEIVED, MESSAGE_NONE, MESSAGE_CLOSED };

/* Makes a connected pair of non-blocking ends, or ends the process. */
void message_channel(int ends[2]);

/* Sends a message, with `fd` unless that is negative. Never waits. */
bool message_send(int channel, const struct message *message, int fd);

/* Sends a message that is only a type and a value. Never waits. */
bool message_send_value(int channel, enum message_type type, uint32_t value);

/*
 * Takes the next message if there is one. `fd` gets its descriptor or -1, and may be NULL to
 * refuse any. A malformed message counts as the end of the channel.
 */
enum message_result message_receive(int channel, struct message *message, int *fd);

/* Like message_receive, but waits up to `timeout_ms` (-1: for ever) for a message. */
bool message_await(int channel, int timeout_ms, struct message *message, int *fd);
