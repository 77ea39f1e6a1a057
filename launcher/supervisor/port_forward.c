#include "launcher/supervisor/port_forward.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/message.h"
#include "launcher/supervisor/host_listeners.h"
#include "router/family.h"

#include <netinet/tcp.h>
#include <poll.h>

/* A connection over the loopback completes at once, unless the server's backlog is full. */
enum { WAIT_MS = 50 };

/* A port that the kernel finds free on 127.0.0.1 may be busy on ::1. */
enum { FREE_PORT_TRIES = 8 };

/*
 * Sets the options of a socket that the proxy will get. Accepted sockets inherit them. With a
 * linger time of zero, the peers get a reset if the proxy dies.
 */
static void set_socket_options(int fd)
{
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

static bool bind_and_listen(int fd, const struct address *address, uint16_t port)
{
    union socket_address name;
    const socklen_t length = address_to_socket(address, port, &name);
    if (bind(fd, &name.any, length) < 0)
        return false;
    return listen(fd, SOMAXCONN) == 0;
}

static bool get_bound_port(int fd, uint16_t *port)
{
    union socket_address name = {0};
    if (getsockname(fd, &name.any, &(socklen_t){sizeof name}) < 0)
        return false;
    return address_from_socket(&name.any, &(struct address){0}, port);
}

static int new_host_socket(const struct address *address)
{
    const int family = address->family == ADDRESS_V4 ? AF_INET : AF_INET6;
    return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

/* Sets errno on failure. */
static bool send_host_listener(const struct address *address, uint16_t *port, int channel)
{
    AUTO_CLOSE const int fd = new_host_socket(address);
    set_socket_options(fd);
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    if (fd < 0)
        return false;
    if (!bind_and_listen(fd, address, *port))
        return false;
    if (!get_bound_port(fd, port))
        return false;
    return message_send(channel,
                        &(struct message){MESSAGE_LISTENER, .as.listener = {SOCKET_SHARED}}, fd);
}

bool port_forward_listen_on_host(const struct address *address, uint16_t *port, int channel,
                                 struct error *error)
{
    if (!send_host_listener(address, port, channel))
        return error_set(error, "cannot listen on port %u: %m", *port);
    return true;
}

/*
 * The first listener allows sharing only once it is bound. So it fails on a busy port, where it
 * would otherwise take a share of another gateway's clients.
 */
static bool listen_shared(int fd, const struct destination *where, enum port_sharing sharing)
{
    set_socket_options(fd);
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &(int){sharing == PORT_SHARED_FURTHER}, sizeof(int));
    union socket_address name;
    const socklen_t length = address_to_socket(&where->host.address, where->port, &name);
    if (bind(fd, &name.any, length) < 0)
        return false;
    setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &(int){sharing != PORT_EXCLUSIVE}, sizeof(int));
    return listen(fd, SOMAXCONN) == 0;
}

int port_forward_listen_for_worker(const struct destination *where, enum port_sharing sharing,
                                   struct error *error)
{
    const int fd = new_host_socket(&where->host.address);
    if (fd >= 0) {
        if (listen_shared(fd, where, sharing))
            return fd;
    }
    error_format(error, "cannot listen on port %u: %m", where->port);
    memory_auto_close(&fd);
    return -1;
}

const char *port_forward_kind_name(enum port_forward_kind kind)
{
    return kind == PORT_PUBLISHED ? "publish" : "host-port";
}

static int new_socket(struct port_forwards *ports, bool inside, const struct address *address)
{
    const int fd =
        inside ? inner_sockets_take(&ports->sockets, address->family) : new_host_socket(address);
    if (fd >= 0)
        set_socket_options(fd);
    return fd;
}

static int listen_at(struct port_forwards *ports, bool inside, const struct address *address,
                     uint16_t port)
{
    const int fd = new_socket(ports, inside, address);
    if (fd < 0)
        return -1;
    if (bind_and_listen(fd, address, port))
        return fd;
    memory_auto_close(&fd);
    return -1;
}

static void set_accepting(const struct port_forwards *ports, bool accepting)
{
    for (const struct port_forward *item = ports->forwards; item < ports->forwards + ports->count;
         item++) {
        for (size_t i = 0; i < COUNT_OF(item->events) && item->events[i]; i++) {
            if (accepting)
                event_add(item->events[i], NULL);
            else
                event_del(item->events[i]);
        }
    }
}

static void end_wait(struct port_forwards *ports)
{
    event_free(ports->wait);
    ports->wait = NULL;
    set_accepting(ports, true);
}

/* Further connections stay in the listeners' queues until `fd` is ready, or WAIT_MS have passed. */
static void begin_wait(struct port_forwards *ports, int fd, short what, event_callback_fn callback)
{
    set_accepting(ports, false);
    ports->wait = memory_checked(event_new(ports->base, fd, what, callback, ports));
    event_add(ports->wait, CLOCK_AFTER(WAIT_MS));
}

static void on_wait_over(evutil_socket_t fd, short what, void *ports)
{
    (void)fd;
    (void)what;
    end_wait(ports);
}

static void close_inbound(struct inbound *inbound)
{
    if (!inbound->forward)
        return;
    memory_auto_close(&inbound->outer);
    memory_auto_close(&inbound->inner[ADDRESS_V4]);
    memory_auto_close(&inbound->inner[ADDRESS_V6]);
    inbound->forward = NULL;
}

/* Passes both halves of the connection to the proxy. `inner` is -1 if nothing listens inside. */
static void hand_over_inbound(struct port_forwards *ports, int inner)
{
    struct inbound *inbound = &ports->inbound;
    proxy_process_send(ports->proxy, &(struct message){.type = MESSAGE_INBOUND_OUTER},
                       inbound->outer);
    proxy_process_send(
        ports->proxy,
        &(struct message){MESSAGE_INBOUND_INNER, .as.forward = {inbound->forward->outer}}, inner);
    close_inbound(inbound);
}

static void on_connected(evutil_socket_t fd, short what, void *context);

/* A server inside may listen on either loopback address. */
static void connect_inside(struct port_forwards *ports)
{
    struct inbound *inbound = &ports->inbound;
    for (; inbound->family <= ADDRESS_V6; inbound->family++) {
        union socket_address name;
        const socklen_t length =
            address_to_socket(&ADDRESS_LOOPBACKS[inbound->family], inbound->forward->inner, &name);
        const int fd = inbound->inner[inbound->family];
        const int result = connect(fd, &name.any, length);
        if (result == 0 || errno == EINPROGRESS) {
            begin_wait(ports, fd, EV_WRITE, on_connected);
            return;
        }
    }
    hand_over_inbound(ports, -1);
}

static void on_connected(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct port_forwards *ports = context;
    end_wait(ports);
    struct pollfd attempt = {.fd = fd, .events = POLLOUT};
    poll(&attempt, 1, 0);
    if (!(attempt.revents & POLLERR)) {
        hand_over_inbound(ports, fd);
        return;
    }
    ports->inbound.family++;
    connect_inside(ports);
}

static void on_inbound(evutil_socket_t listener, short what, void *context)
{
    (void)what;
    const struct port_forward *forward = context;
    struct port_forwards *ports = forward->ports;
    if (!inner_sockets_poll(&ports->sockets)) {
        begin_wait(ports, ports->sockets.channel, EV_READ, on_wait_over);
        return;
    }
    if (!proxy_process_has_room(ports->proxy)) {
        begin_wait(ports, ports->proxy->channel, EV_WRITE, on_wait_over);
        return;
    }
    const int outer = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (outer < 0)
        return;
    ports->inbound = (struct inbound){.forward = forward, .outer = outer, .family = ADDRESS_V4};
    for (enum address_family family = ADDRESS_V4; family <= ADDRESS_V6; family++)
        ports->inbound.inner[family] = new_socket(ports, true, &ADDRESS_LOOPBACKS[family]);
    connect_inside(ports);
}

static void retry_send_socket(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct port_forwards *ports = context;
    event_free(ports->socket_wait);
    ports->socket_wait = NULL;
    port_forward_send_socket(ports, ports->wanted_family);
}

void port_forward_send_socket(struct port_forwards *ports, enum address_family family)
{
    if (ports->socket_wait)
        return;
    if (inner_sockets_poll(&ports->sockets)) {
        AUTO_CLOSE const int fd = inner_sockets_take(&ports->sockets, family);
        proxy_process_send(ports->proxy, &(struct message){.type = MESSAGE_INNER_SOCKET}, fd);
        return;
    }
    /* The wait has a timeout because a published port may read init's reply first. */
    ports->wanted_family = family;
    ports->socket_wait = memory_checked(
        event_new(ports->base, ports->sockets.channel, EV_READ, retry_send_socket, ports));
    event_add(ports->socket_wait, CLOCK_AFTER(WAIT_MS));
}

static bool check_forward(const struct port_forwards *ports, const struct port_forward *wanted,
                          struct error *error)
{
    if (ports->sockets.channel < 0)
        return error_set(error, "this run has no network namespace to forward a port to");
    if (wanted->inner == ports->reserved.http || wanted->inner == ports->reserved.socks ||
        wanted->inner == FAMILY_DNS_PORT)
        return error_set(error, "port %u inside is sbx-net's own", wanted->inner);
    for (size_t i = 0; i < ports->count; i++) {
        if (ports->forwards[i].inner == wanted->inner && ports->forwards[i].kind != wanted->kind)
            return error_set(error, "port %u inside is forwarded the other way already",
                             wanted->inner);
    }
    if (ports->count >= MESSAGE_MAX_FORWARDS)
        return error_set(error, "a run forwards at most %d ports", MESSAGE_MAX_FORWARDS);
    return true;
}

/* The proxy accepts connections to a host port, and the supervisor those to a published port. */
static void start_listener(struct port_forwards *ports, struct port_forward *forward, size_t index,
                           int fd)
{
    if (fd < 0)
        return;
    if (forward->kind == PORT_FROM_HOST) {
        proxy_process_send(
            ports->proxy, &(struct message){MESSAGE_HOST_PORT, .as.forward = {forward->outer}}, fd);
        close(fd);
        return;
    }
    forward->events[index] =
        memory_checked(event_new(ports->base, fd, EV_READ | EV_PERSIST, on_inbound, forward));
    if (!ports->wait)
        event_add(forward->events[index], NULL);
}

void port_forward_open(struct port_forwards *ports)
{
    ports->netfilter = -1;
    struct message message;
    if (ports->sockets.channel >= 0)
        message_receive(ports->sockets.channel, ROUTE_SOCKET_REPLIES, &message, &ports->netfilter);
}

/* Fills `out` by family, or sets errno. A `port` of 0 becomes a free one. */
static bool listen_on_both(struct port_forwards *ports, bool inside, uint16_t *port, int out[2])
{
    out[ADDRESS_V4] = listen_at(ports, inside, &ADDRESS_LOOPBACKS[ADDRESS_V4], *port);
    if (out[ADDRESS_V4] < 0)
        return false;
    if (get_bound_port(out[ADDRESS_V4], port)) {
        out[ADDRESS_V6] = listen_at(ports, inside, &ADDRESS_LOOPBACKS[ADDRESS_V6], *port);
        /* IPv6 may be turned off. */
        if (out[ADDRESS_V6] >= 0 || errno == EAFNOSUPPORT || errno == EADDRNOTAVAIL)
            return true;
    }
    memory_auto_close(&out[ADDRESS_V4]);
    return false;
}

static bool open_listeners(struct port_forwards *ports, struct port_request *request, int out[2])
{
    const bool inside = request->kind == PORT_FROM_HOST;
    if (listen_on_both(ports, inside, &request->listen, out))
        return true;
    for (int i = 0; i < FREE_PORT_TRIES && request->may_move && errno == EADDRINUSE; i++) {
        uint16_t port = 0;
        if (listen_on_both(ports, inside, &port, out)) {
            request->listen = port;
            return true;
        }
    }
    return false;
}

static bool exists(const struct port_forwards *ports, const struct port_forward *wanted,
                   bool may_move)
{
    for (const struct port_forward *known = ports->forwards; known < ports->forwards + ports->count;
         known++) {
        const uint16_t outer = may_move ? known->wanted_outer : known->outer;
        if (known->kind == wanted->kind && known->inner == wanted->inner && outer == wanted->outer)
            return true;
    }
    return false;
}

bool port_forward_add(struct port_forwards *ports, struct port_request *request,
                      struct error *error)
{
    const enum port_forward_kind kind = request->kind;
    const bool inside = kind == PORT_FROM_HOST;
    struct port_forward wanted = {.ports = ports,
                                  .kind = kind,
                                  .inner = inside ? request->listen : request->target,
                                  .outer = inside ? request->target : request->listen};
    wanted.wanted_outer = wanted.outer;
    if (exists(ports, &wanted, request->may_move))
        return true;
    if (!check_forward(ports, &wanted, error))
        return false;

    int listeners[2];
    if (!open_listeners(ports, request, listeners))
        return error_set(error, "cannot listen on port %u %s: %m", request->listen,
                         inside ? "inside" : "of the host");
    if (!inside)
        wanted.outer = request->listen;
    const int v4 = listeners[ADDRESS_V4];
    const int v6 = listeners[ADDRESS_V6];
    if (!audit_forward(ports->audit, port_forward_kind_name(kind), wanted.outer, wanted.inner)) {
        memory_auto_close(&v4);
        memory_auto_close(&v6);
        return error_set(error, "cannot write the audit log: %m");
    }
    struct port_forward *forward = &ports->forwards[ports->count++];
    *forward = wanted;
    start_listener(ports, forward, 0, v4);
    start_listener(ports, forward, 1, v6);
    return true;
}

void port_forward_find_missing(const struct port_forwards *ports, struct refused_ports *out)
{
    if (ports->netfilter < 0)
        return;
    refused_ports_read(ports->netfilter, out);
    for (size_t i = 0; i < ports->count; i++) {
        refused_ports_remove(out, ports->forwards[i].inner);
        if (ports->forwards[i].kind == PORT_PUBLISHED) /* the host's listener is our own */
            refused_ports_remove(out, ports->forwards[i].outer);
    }
    /* The proxy listens only on 127.0.0.1, and --host-port cannot take its ports. */
    refused_ports_remove(out, ports->reserved.http);
    refused_ports_remove(out, ports->reserved.socks);
    host_listeners_filter(out);
}

json_t *port_forward_describe(const struct port_forwards *ports)
{
    json_t *items = json_array();
    for (const struct port_forward *item = ports->forwards; item < ports->forwards + ports->count;
         item++)
        json_array_append_new(items,
                              json_pack("{ss si si}", "via", port_forward_kind_name(item->kind),
                                        "port", item->outer, "inner_port", item->inner));
    return items;
}

void port_forward_close(struct port_forwards *ports)
{
    if (ports->wait)
        event_free(ports->wait);
    if (ports->socket_wait)
        event_free(ports->socket_wait);
    close_inbound(&ports->inbound);
    inner_sockets_close(&ports->sockets);
    memory_auto_close(&ports->netfilter);
    for (const struct port_forward *item = ports->forwards; item < ports->forwards + ports->count;
         item++) {
        for (size_t i = 0; i < COUNT_OF(item->events) && item->events[i]; i++) {
            const int fd = event_get_fd(item->events[i]);
            event_free(item->events[i]);
            close(fd);
        }
    }
}
