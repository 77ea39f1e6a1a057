/*
 * One connection from the sandbox, from accept to close.
 *
 * Any event on it runs the same loop: read ahead, let the current stage judge what is held, move
 * what is allowed, and repeat until nothing changes. A stage never does I/O and never waits; it
 * returns whether it changed anything. The stages, in their usual order:
 *
 *   entry.c     learns the destination and takes it through the gate
 *   upstream.c  gets a tunnel from the upstream proxy, if there is one
 *   tunnel.c    judges a tunnel's first bytes
 *   unwrap.c    opens TLS, if the host is inspected
 *   exchange.c  judges each HTTP/1 request
 *   streams.c   judges each HTTP/2 request
 *   refusal.c   tells the client why not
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
    CONNECTION_LINGER_MS = 2000,     /* to deliver last bytes once the end is certain */
    CONNECTION_STALL_MS = 30000,     /* to take some of its output while memory is short */
};

enum stage {
    STAGE_DETECT_PROXY_PROTOCOL,
    STAGE_SOCKS_GREETING,
    STAGE_SOCKS_REQUEST,
    STAGE_PROXY_REQUEST,
    STAGE_OPENING,
    STAGE_UPSTREAM,
    STAGE_SNIFFING,
    STAGE_TLS_START,
    STAGE_INTERCEPT_BEGIN,
    STAGE_INTERCEPT_SERVER,
    STAGE_INTERCEPT_CLIENT,
    STAGE_HTTP,
    STAGE_HTTP2,
    STAGE_RELAY,
    STAGE_REJECTING,
    STAGE_CLOSING,
    STAGE_ENDED,
};

/* What an upstream proxy is to send next. */
enum handshake_step {
    HANDSHAKE_HTTP_REPLY,
    HANDSHAKE_SOCKS_CHOICE,
    HANDSHAKE_SOCKS_AUTH_REPLY,
    HANDSHAKE_SOCKS_REPLY
};

/* What all connections share. */
struct connections {
    struct gate *gate;
    struct pipe_pool pipes;
    struct buffer_budget input_budget;  /* for unfinished heads, which no back-pressure can drain */
    struct buffer_budget output_budget; /* for bytes that a peer has yet to take */
    struct h2_relay_windows windows;
    struct event keepalive;
    LIST_HEAD(, connection) all;
    size_t count;
    size_t limit;
    size_t intercepted_count;
    const struct address_range *clients;
    size_t client_count;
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
    int64_t deadline_ms;      /* when to look again, as asked for in the latest round */

    char peer[ADDRESS_TEXT_SIZE]; /* the client, on a shared port */
    bool tunnelled;               /* the client takes its peer for the server, not for a proxy */
    bool proxied; /* the server is an upstream proxy that takes each plain request as such */
    enum handshake_step handshake_step;
    bool retry_asked;  /* the server wants a second ClientHello */
    size_t sent_early; /* how much of `up.held` went ahead while its kind was unclear */
    bool intercepted;
    unsigned protocols; /* those of enum tls_protocol that the client offers */
    struct http1_exchange *exchange;
    struct h2_relay *h2;
};

void connection_init_all(struct connections *set, struct gate *gate, size_t limit);

/* Takes over a socket accepted from a listener with this role and, if it has one, host port. */
void connection_start(struct connections *set, enum socket_role role, uint16_t host_port, int fd);

/* Takes over both ends of a connection to a published port. `inner` is -1 if nothing listens. */
void connection_start_inbound(struct connections *set, uint16_t host_port, int inner, int outer);

/* Has every connection look at its situation again, as after a change of the rules. */
void connection_wake_all(struct connections *set);

/* Starts draining. The loop stops when the last connection has ended. */
void connection_drain_all(struct connections *set);

/* Cuts whatever is left, and frees what they shared. */
void connection_end_all(struct connections *set);

/* The rest is for the stages. Those that return bool return true, as "something changed". */

bool connection_enter(struct connection *connection, enum stage stage);

/* Tells whether `ms` have passed since the first such call in this stage. If not, comes back then.
 */
bool connection_waited(struct connection *connection, int ms);

/* Tells whether something incomplete in `up.held` will stay so: the client ended, or is too slow.
 */
bool connection_client_gave_up(struct connection *connection);

void connection_attach_server(struct connection *connection, int fd);

/* Closes the upstream side and its passage. An `error` makes that a reset. */
void connection_drop_server(struct connection *connection, const char *error);

/* Ends the connection, with a reset to both peers if there is an `error`. */
bool connection_end(struct connection *connection, const char *error);
