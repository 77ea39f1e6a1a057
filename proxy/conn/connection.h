/*
 * One connection from the sandbox, from accept to close.
 *
 * Every event runs the same loop: read ahead, let the current stage check the held bytes, move the
 * allowed bytes, and repeat until nothing changes. A stage never reads, writes or blocks; it
 * returns whether it changed anything. The stages' files, in their usual order:
 *
 *   frontend            learns the destination and takes it through the gate
 *   upstream_handshake  gets a tunnel from the upstream proxy, if there is one
 *   sniff               checks a tunnel's first bytes
 *   tls_intercept       intercepts TLS, if the host is inspected
 *   tls_origin          starts TLS to the server, for `GET https://...`
 *   tls_late            intercepts TLS through a helper, in a run that began without inspection
 *   http1, http2        check each request
 *   handover            gives the connection of an sbx-net in the sandbox to the supervisor
 *   reject              tells the client about a refusal or a failure
 *
 * listener accepts the connections, and dns_server serves the sandbox's DNS queries.
 */
#pragma once

#include "proxy/gate/egress.h"
#include "proxy/inspect/h2_relay.h"
#include "proxy/io/buffer_budget.h"
#include "proxy/io/relay.h"
#include "proxy/wire/tls.h"

enum {
    CONNECTION_MAX_COUNT = 20000,
    CONNECTION_HANDSHAKE_MS = 30000, /* to finish a proxy request, a hello or a head */
    CONNECTION_LINGER_MS = 2000,     /* to deliver the remaining bytes before closing */
    CONNECTION_STALL_MS = 30000,     /* to read some output while memory is short */
};

enum stage {
    STAGE_BALANCER_HEADER,
    STAGE_DETECT_PROXY_PROTOCOL,
    STAGE_SOCKS_GREETING,
    STAGE_SOCKS_REQUEST,
    STAGE_PROXY_REQUEST,
    STAGE_CHOOSING_NAME,
    STAGE_OPENING,
    STAGE_UPSTREAM,
    STAGE_SNIFFING,
    STAGE_TLS_START,
    STAGE_INTERCEPT_BEGIN,
    STAGE_INTERCEPT_SERVER,
    STAGE_INTERCEPT_CLIENT,
    STAGE_TLS_HELPER,
    STAGE_LATE_CLIENT,
    STAGE_HTTP,
    STAGE_HTTP2,
    STAGE_RELAY,
    STAGE_REJECTING,
    STAGE_CLOSING,
    STAGE_ENDED,
};

/* The message that an upstream proxy is to send next. */
enum handshake_step {
    HANDSHAKE_HTTP_REPLY,
    HANDSHAKE_SOCKS_CHOICE,
    HANDSHAKE_SOCKS_AUTH_REPLY,
    HANDSHAKE_SOCKS_REPLY
};

/* State shared by all connections. */
struct connections {
    struct gate *gate;
    struct pipe_pool pipes;
    struct buffer_budget input_budget;  /* for unfinished heads, which no back-pressure can drain */
    struct buffer_budget output_budget; /* for bytes that a peer has yet to read */
    struct h2_relay_windows windows;
    struct event keepalive;
    LIST_HEAD(, connection) all;
    size_t count;
    size_t limit;
    size_t intercepted_count;
    int tls_helper;  /* the channel to it; -1 until it is needed */
    int late_helper; /* the channel to a TLS helper that has a CA, or -1 */
    const struct address_range *clients;
    size_t client_count;
    const struct address_range *balancers; /* their connections start with a PROXY header */
    size_t balancer_count;
    bool has_sandbox; /* false in a gateway */
    struct {
        int64_t since_ms;
        size_t count;
    } handovers;   /* in the current window of their rate limit */
    bool draining; /* the command is gone: deliver what it sent, then stop the loop */
};

struct connection {
    struct connections *set;
    LIST_ENTRY(connection) link;
    enum stage stage;
    struct io_socket client;
    struct io_socket server;
    struct relay up;
    struct relay down;
    struct budget_entry input;
    struct budget_entry output;
    struct egress egress;
    struct event timer;
    int64_t waiting_since_ms; /* 0: not waiting */
    int64_t deadline_ms;      /* when to run again, as set in the latest round */

    char peer[ADDRESS_TEXT_SIZE];       /* the client's address, on a shared port */
    char program[MESSAGE_PROGRAM_SIZE]; /* the client's name, if the tracer has told it */
    bool tunnelled; /* the client acts as if connected to the server, not a proxy */
    bool proxied;   /* plain requests go to an upstream proxy without a tunnel */
    struct {
        enum via via;
        struct address address;
        uint16_t port;
    } choosing; /* what the client asked for, in STAGE_CHOOSING_NAME */
    enum handshake_step handshake_step;
    bool retry_asked;  /* the server wants a second ClientHello */
    size_t sent_early; /* bytes of `up.held` sent while their protocol was unclear */
    bool intercepted;
    bool originates_tls; /* the client asked for an https URL in plain HTTP */
    struct helper_session *helper;
    struct late_session *late;
    unsigned protocols; /* the mask of enum tls_protocol that the client offers */
    struct http1_exchange *exchange;
    struct h2_relay *h2;
};

void connection_init_all(struct connections *set, struct gate *gate, size_t limit);

/* Takes ownership of a socket from a listener with this role and, if it has one, host port. */
void connection_start(struct connections *set, enum socket_role role, uint16_t host_port, int fd);

/* Takes ownership of both ends of an inbound connection. `inner` is -1 if nothing listens. */
void connection_start_inbound(struct connections *set, uint16_t host_port, int inner, int outer);

/* Runs every connection's loop again, as is needed after a change of the rules. */
void connection_wake_all(struct connections *set);

/* Starts draining. The loop stops when the last connection has ended. */
void connection_drain_all(struct connections *set);

/* Resets the remaining connections, and frees the shared state. */
void connection_end_all(struct connections *set);

/*
 * The rest is for the stages. connection_enter and connection_end always return true, which a stage
 * returns as "something changed".
 */

bool connection_enter(struct connection *connection, enum stage stage);

/*
 * Tells whether `ms` have passed since the first such call in this stage. If not, the connection
 * runs again when they have.
 */
bool connection_waited(struct connection *connection, int ms);

/*
 * Tells whether an incomplete message in `up.held` will stay incomplete, because the client has
 * closed or timed out. Starts the timeout, like connection_waited.
 */
bool connection_client_gave_up(struct connection *connection);

/* Takes ownership of the connected socket to the server. */
void connection_attach_server(struct connection *connection, int fd);

/* Takes ownership of a socket that stands for the client from now on, and closes the former one. */
void connection_replace_client(struct connection *connection, int fd);

/* An event callback that runs the loop of the connection in `context`. */
void connection_wake(evutil_socket_t fd, short what, void *context);

/* Closes the server's socket and ends the egress. With an `error`, the server gets a reset. */
void connection_drop_server(struct connection *connection, const char *error);

/* Ends the connection, with a reset to both peers if there is an `error`. */
bool connection_end(struct connection *connection, const char *error);
