/*
 * Messages between the supervisor, the proxy and the sandbox's init. Each is one fixed-size packet
 * on a SOCK_SEQPACKET pair, and may carry a descriptor. The proxy parses hostile bytes, so a
 * receiver checks the type against the channel, and every enum and string in the payload.
 */
#pragma once

#include "common/inside_service.h"
#include "common/reason.h"

#include <stdbool.h>
#include <stdint.h>

/* Who sends on a channel, and to whom. */
enum message_route {
    ROUTE_SANDBOX_TO_PROXY,
    ROUTE_SANDBOX_TO_SUPERVISOR,
    ROUTE_SUPERVISOR_TO_SANDBOX,
    ROUTE_SOCKET_REQUESTS, /* from the supervisor to a process in the network namespace */
    ROUTE_SOCKET_REPLIES,
    ROUTE_SUPERVISOR_TO_PROXY,
    ROUTE_PROXY_TO_SUPERVISOR,
    ROUTE_PROXY_TO_TLS_HELPER,
    ROUTE_TLS_HELPER_TO_PROXY,
    ROUTE_SANDBOX_TO_TRACER,
    ROUTE_TRACER_TO_PROXY,
};

/* Each comment names the member of the payload that the type uses. message.c has the routes. */
enum message_type {
    MESSAGE_LISTENER, /* listener; carries the socket */

    MESSAGE_SANDBOX_READY, /* ready; carries the pty's master, if there is one */
    MESSAGE_REMOUNTED,     /* remount */
    MESSAGE_UNPROTECTED,   /* remount; the remount failed, so init ends the run */
    MESSAGE_FILES_ADDED,   /* files_added; the reply to MESSAGE_ADD_FILES */
    MESSAGE_STOPPED,       /* signal; the signal that stopped the command */
    MESSAGE_EXITED,        /* exited */
    MESSAGE_EXEC_FAILED,   /* exec_failed; only on the channel of a MESSAGE_EXEC */

    MESSAGE_START,        /* carries the compiled seccomp filter */
    MESSAGE_SIGNAL,       /* signal; for the command */
    MESSAGE_SIGNAL_GROUP, /* signal; for the foreground job */
    MESSAGE_PID_FILE,     /* pid_file; carries the file to mask, or nothing to end the mask */
    MESSAGE_ADD_FILES,    /* carries a list of files to mount */
    MESSAGE_EXEC,         /* carries a channel with the request for a further command */

    MESSAGE_MAKE_SOCKET, /* socket_request */
    MESSAGE_SOCKET_MADE, /* socket_reply; carries the socket, unless there is an error */
    MESSAGE_NETFILTER,   /* comes first, unasked; carries the router's netfilter socket, if any */

    MESSAGE_HOST_PORT,     /* forward; carries a listener inside the sandbox */
    MESSAGE_INBOUND_OUTER, /* carries a connection to a published port; INBOUND_INNER follows */
    MESSAGE_INBOUND_INNER, /* forward; carries the connection made inside, if anything listens */
    MESSAGE_RULES,         /* carries a file with the policy that replaces the one in force */
    MESSAGE_ANSWER,        /* answer */
    MESSAGE_INNER_SOCKET,  /* carries the socket for MESSAGE_SOCKET_WANTED, if there is one */
    MESSAGE_LATE_HELPER,   /* carries the channel to a TLS helper that has a CA */
    MESSAGE_SECRET,        /* secret; carries a file with its new value */
    MESSAGE_TRACER,        /* carries the channel from the tracer */
    MESSAGE_PAUSE,
    MESSAGE_RESUME,
    MESSAGE_FINISH,

    MESSAGE_CA_CERTIFICATE, /* carries a file; only in a run that inspects */
    MESSAGE_PROXY_READY,
    MESSAGE_QUESTION,           /* question */
    MESSAGE_LOG_FAILED,         /* log_failed */
    MESSAGE_DENIAL_COUNT,       /* denials */
    MESSAGE_PLACEHOLDER_IN_URL, /* placeholder */
    MESSAGE_FINISHED,           /* finished; the proxy's last message */

    MESSAGE_SOCKET_WANTED,     /* socket_request; for a socket in the sandbox's network namespace */
    MESSAGE_TLS_HELPER_WANTED, /* carries the helper's end of its channel */
    MESSAGE_INSIDE_CLIENT,     /* inside; carries the connection of an sbx-net in the sandbox */

    MESSAGE_TLS_SESSION,   /* carries a channel for the types below */
    MESSAGE_TLS_CONNECT,   /* tls_connect; carries the socket to the server */
    MESSAGE_TLS_ACCEPT,    /* tls_connect; carries the client's socket; TLS_PLAIN follows */
    MESSAGE_TLS_PLAIN,     /* carries the socket for the plain bytes; the raw ClientHello follows */
    MESSAGE_TLS_TRUNCATE,  /* the client's stream is to end with no close_notify */
    MESSAGE_TLS_RESET,     /* the client's stream is cut, not complete */
    MESSAGE_TLS_READY,     /* after TLS_CONNECT, carries the socket for the plain bytes */
    MESSAGE_TLS_FAILED,    /* tls_failed */
    MESSAGE_TLS_ENDED,     /* the server has ended its stream without an error */
    MESSAGE_TLS_TRUNCATED, /* the same, but with no close_notify */

    MESSAGE_TRACE_COMMAND,  /* carries a file that describes the command about to start */
    MESSAGE_TRACE_LISTENER, /* carries a seccomp listener */
    MESSAGE_CLIENT_SOCKET,  /* client; carries a socket that is about to connect */

    MESSAGE_TYPE_COUNT
};

enum socket_role {
    SOCKET_HTTP,
    SOCKET_SOCKS,
    SOCKET_CAPTURE,
    SOCKET_DNS_STREAM,
    SOCKET_DNS_DATAGRAM,
    SOCKET_HOST_PORT,
    SOCKET_SHARED, /* on the host's network: HTTP and SOCKS5, from clients that the proxy checks */
    SOCKET_ROLE_COUNT
};

enum {
    MESSAGE_MAX_QUESTIONS = 32, /* pending at once; few enough never to fill the channel */
    MESSAGE_MAX_FORWARDS = 32,
    MESSAGE_MAX_PID_FILES = 64, /* masked at once */
    MESSAGE_HOST_SIZE = 254,
    MESSAGE_TEXT_SIZE = 200,
    MESSAGE_PROGRAM_SIZE = 16, /* as the kernel keeps a process's name */
};

/* Which connections to a destination an answer applies to. */
enum answer_scope {
    ANSWER_FOR_WAITING,
    ANSWER_FOR_OLDEST, /* one waiting connection; the others are checked again */
    ANSWER_FOR_NEXT,   /* the waiting connections or, if there is none, the next one */
    ANSWER_FOR_RUN,
};

/* Bits for the limits that a container's cgroup has reported. */
enum limit_hit { HIT_MEMORY = 1, HIT_PIDS = 2 };

/* Padding would carry the sender's stale memory to another process, so no payload may have any. */
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"

struct message_destination {
    char host[MESSAGE_HOST_SIZE];
    uint16_t port;
};

struct message_listener {
    enum socket_role role;
};

struct message_ready {
    uint32_t capturing; /* 0 or 1 */
};

struct message_remount {
    uint32_t index; /* in the mount plan */
    int error;
};

struct message_pid_file {
    uint32_t slot;
};

struct message_signal {
    int number;
};

struct message_exited {
    uint64_t cpu_ms;
    int wait_status;
    unsigned limits_hit;
};

struct message_socket_request {
    int family;
};

struct message_error {
    int error; /* an errno */
};

struct message_forward {
    uint16_t host_port;
};

struct message_answer {
    struct message_destination destination;
    enum reason reason; /* REASON_RULE: check the destination against the rules again */
    enum answer_scope scope;
};

struct message_question {
    struct message_destination destination;
    uint16_t client_port;
};

struct message_denials {
    struct message_destination destination; /* the host may be the escaped text of an invalid one */
    enum reason reason;
    enum address_class address_class;
    uint64_t count;
    uint64_t of_requests; /* 0 or 1 */
};

struct message_tls_failed {
    char text[MESSAGE_TEXT_SIZE];
    uint32_t bad_certificate; /* 0 or 1 */
};

struct message_secret {
    uint32_t index;
};

struct message_placeholder {
    char name[MESSAGE_TEXT_SIZE]; /* of its secret */
};

struct message_inside {
    enum inside_service service;
};

struct message_client {
    char program[MESSAGE_PROGRAM_SIZE];
};

struct message_finished {
    uint64_t uncounted; /* refusals that are in no MESSAGE_DENIAL_COUNT */
};

#pragma GCC diagnostic pop

union message_payload {
    struct message_listener listener;
    struct message_ready ready;
    struct message_remount remount;
    struct message_pid_file pid_file;
    struct message_signal signal;
    struct message_exited exited;
    struct message_socket_request socket_request;
    struct message_error socket_reply;
    struct message_forward forward;
    struct message_answer answer;
    struct message_question question;
    struct message_error log_failed;
    struct message_error files_added;
    struct message_error exec_failed;
    struct message_denials denials;
    struct message_secret secret;
    struct message_placeholder placeholder;
    struct message_client client;
    struct message_finished finished;
    struct message_inside inside;
    struct message_destination tls_connect;
    struct message_tls_failed tls_failed;
};

struct message {
    enum message_type type;
    union message_payload as;
};

enum message_result { MESSAGE_RECEIVED, MESSAGE_NONE, MESSAGE_CLOSED };

/* Makes a connected pair of non-blocking ends. */
bool message_try_channel(int ends[2]);

/* Like message_try_channel, but a failure ends the process. */
void message_channel(int ends[2]);

/* Builds a destination, truncating `host` to fit. */
struct message_destination message_destination(const char *host, uint16_t port);

/* Sends a message without blocking. A negative `fd` means that no descriptor is attached. */
bool message_send(int channel, const struct message *message, int fd);

/* Sends one of the types whose payload is a signal. */
bool message_send_signal(int channel, enum message_type type, int number);

/*
 * Takes the next message, if there is one. `fd` gets the attached descriptor or -1, and may be NULL
 * to refuse descriptors. A message that is malformed, or not for this route, counts as the end of
 * the channel.
 */
enum message_result message_receive(int channel, enum message_route route, struct message *message,
                                    int *fd);

/* Like message_receive, but waits up to `timeout_ms` for a message, or with -1 for ever. */
bool message_await(int channel, enum message_route route, int timeout_ms, struct message *message,
                   int *fd);
