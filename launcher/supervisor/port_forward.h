/*
 * Ports forwarded between the host's loopback and the sandbox's. A socket stays in the network
 * namespace where it was created, so init only creates the inner sockets. The supervisor binds or
 * connects them, and the proxy relays and logs the traffic.
 */
#pragma once

#include "allowlist/address.h"
#include "launcher/supervisor/inner_sockets.h"
#include "launcher/supervisor/proxy_process.h"
#include "router/refused_ports.h"
#include "router/router.h"

#include <event2/event.h>
#include <jansson.h>

/* Sends the proxy a listener for HTTP and SOCKS5 on `channel`. A `port` of 0 becomes a free one. */
bool port_forward_listen_on_host(const struct address *address, uint16_t *port, int channel,
                                 struct error *error);

/* The kernel spreads the connections to a shared port over its listeners. */
enum port_sharing { PORT_EXCLUSIVE, PORT_SHARED_FIRST, PORT_SHARED_FURTHER };

/* Returns a listener for a gateway's worker, or -1. The host of `where` is an address. */
int port_forward_listen_for_worker(const struct destination *where, enum port_sharing sharing,
                                   struct error *error);

enum port_forward_kind { PORT_FROM_HOST, PORT_PUBLISHED };

struct port_forward {
    struct port_forwards *ports;
    enum port_forward_kind kind;
    uint16_t inner;          /* the port in the sandbox */
    uint16_t outer;          /* the port on the host */
    uint16_t wanted_outer;   /* differs from `outer` if this port was busy */
    struct event *events[2]; /* of a published port's listeners */
};

/* How long init may take to make the sockets for a port. */
enum { PORT_FORWARD_SOCKET_WAIT_MS = 10000 };

/* A connection to a published port, while the supervisor connects to the server inside. */
struct inbound {
    const struct port_forward *forward; /* NULL while there is none */
    int outer;
    int inner[2];               /* by family */
    enum address_family family; /* the one being tried */
};

struct port_forwards {
    struct inner_sockets sockets;
    int netfilter;                /* the router's socket, or -1 */
    struct router_ports reserved; /* the proxy's ports in the sandbox */
    const struct proxy_process *proxy;
    const struct audit *audit;
    struct event_base *base;

    struct port_forward forwards[MESSAGE_MAX_FORWARDS];
    size_t count;
    struct inbound inbound;
    struct event *wait;        /* while this is set, no published port accepts */
    struct event *socket_wait; /* set while the proxy waits for a socket of `wanted_family` */
    enum address_family wanted_family;
};

/* Returns "publish" or "host-port", the name of both the option and the subcommand. */
const char *port_forward_kind_name(enum port_forward_kind kind);

/* Takes over what the sandbox has sent on the channel of `sockets`. Call this first. */
void port_forward_open(struct port_forwards *ports);

struct port_request {
    enum port_forward_kind kind;
    uint16_t listen;
    uint16_t target;
    bool may_move; /* if `listen` is a busy port of the host, replace it with a free one */
};

/*
 * Starts to forward a port. Adding a forward that already exists does nothing. For PORT_FROM_HOST,
 * inner_sockets_poll must have returned true.
 */
bool port_forward_add(struct port_forwards *ports, struct port_request *request,
                      struct error *error);

/* Sends the proxy a socket of the sandbox's network namespace, as soon as init has made one. */
void port_forward_send_socket(struct port_forwards *ports, enum address_family family);

/* Lists the ports that refused the command inside, and that --host-port would have made work. */
void port_forward_find_missing(const struct port_forwards *ports, struct refused_ports *out);

/* Returns a new JSON array of the forwards, for the control socket. */
json_t *port_forward_describe(const struct port_forwards *ports);

void port_forward_close(struct port_forwards *ports);
