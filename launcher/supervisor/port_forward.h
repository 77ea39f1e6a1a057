/*
 * Ports forwarded between the host's loopback and the sandbox's. A socket stays in the network
 * namespace that it was made in, so init only makes them. We bind or connect them, and the proxy
 * relays and logs.
 */
#pragma once

#include "launcher/supervisor/inner_sockets.h"
#include "launcher/supervisor/proxy_process.h"
#include "router/router.h"

#include "allowlist/address.h"
#include <event2/event.h>
#include <jansson.h>

/* For a socket that the proxy will get. Accepted ones inherit this. With no linger, a proxy that
 * dies resets its peers. */
void port_forward_set_options(int fd);

/* Sends the proxy a listener for HTTP and SOCKS5 on `channel`. A `port` of 0 becomes a free one. */
bool port_forward_listen_on_host(const struct address *address, uint16_t *port, int channel,
                                 struct error *error);

enum port_forward_kind { PORT_FROM_HOST, PORT_PUBLISHED };

struct port_forward {
    struct port_forwards *ports;
    enum port_forward_kind kind;
    uint16_t inner;
    uint16_t outer;
    struct event *events[2]; /* of a published port's listeners */
};

/* How long init may take to make the sockets for a port. */
enum { PORT_FORWARD_SOCKET_WAIT_MS = 10000 };

/* A connection to a published port, while its other half is being made. */
struct inbound {
    const struct port_forward *forward; /* NULL while there is none */
    int outer;
    int inner[2];               /* by family */
    enum address_family family; /* the one being tried */
};

struct port_forwards {

    struct inner_sockets sockets;
    struct router_ports reserved;
    const struct proxy_process *proxy;
    const struct audit *audit;
    struct event_base *base;

    struct port_forward forwards[MESSAGE_MAX_FORWARDS];
    size_t count;
    struct inbound inbound;
    struct event *wait; /* while this is set, no published port accepts */
};

/* The option's and the command's name. */
const char *port_forward_kind_name(enum port_forward_kind kind);

/*
 * `pair` is the option's value. Adding one that is there already does nothing. For a port from the
 * host, inner_sockets_poll must have returned true.
 */
bool port_forward_add(struct port_forwards *ports, enum port_forward_kind kind, const char *pair,
                      struct error *error);

json_t *port_forward_describe(const struct port_forwards *ports);

void port_forward_close(struct port_forwards *ports);
