#include "launcher/supervisor/ports.h"

#include "launcher/settings/values.h"
#include "launcher/supervisor/listen.h"
#include "router/family.h"

#include <poll.h>

/* Init answers at once, and so does a loopback, unless the server's queue is full. */
enum { INIT_MS = 2000, CONNECT_MS = 50 };

const char *ports_way_name(enum port_way way)
{
    return way == PORT_PUBLISHED ? "publish" : "host-port";
}

static int new_socket(const struct ports *ports, bool inside, const struct address *address)
{
    const int family = address->family == ADDRESS_V4 ? AF_INET : AF_INET6;
    struct message reply;
    int fd = -1;
    errno = EAFNOSUPPORT;
    if (!inside)
        fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    else if (message_send_value(ports->init, MESSAGE_MAKE_SOCKET, (uint32_t)family) &&
             message_await(ports->init, INIT_MS, &reply, &fd))
        errno = (int)reply.value;
    else
        shutdown(ports->init, SHUT_WR); /* a late reply would be taken for the next one */
    if (fd >= 0)
        listen_set_options(fd);
    return fd;
}

static int listen_at(const struct ports *ports, bool inside, const struct address *address,
                     uint16_t port)
{
    union socket_address name;
    const socklen_t length = address_to_socket(address, port, &name);
    const int fd = new_socket(ports, inside, address);
    if (fd < 0 || (bind(fd, &name.any, length) == 0 && listen(fd, SOMAXCONN) == 0))
        return fd;
    memory_auto_close(&fd);
    return -1;
}

/* A server inside may listen on either loopback address. */
static int connect_inside(const struct ports *ports, uint16_t port)
{
    for (size_t i = 0; i < COUNT_OF(ADDRESS_LOOPBACKS); i++) {
        union socket_address name;
        const socklen_t length = address_to_socket(&ADDRESS_LOOPBACKS[i], port, &name);
        struct pollfd attempt = {.fd = new_socket(ports, true, &ADDRESS_LOOPBACKS[i]),
                                 .events = POLLOUT};
        if (attempt.fd >= 0 &&
            (connect(attempt.fd, &name.any, length) == 0 || errno == EINPROGRESS) &&
            poll(&attempt, 1, CONNECT_MS) >= 0 && !(attempt.revents & POLLERR))
            return attempt.fd;
        memory_auto_close(&attempt.fd);
    }
    return -1;
}

static void on_visitor(evutil_socket_t listener, short what, void *context)
{
    (void)what;
    const struct forward *forward = context;
    AUTO_CLOSE const int outer = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (outer < 0)
        return;
    AUTO_CLOSE const int inner = connect_inside(forward->ports, forward->inner);
    proxy_process_tell(forward->ports->proxy, &(struct message){.type = MESSAGE_VISITOR}, outer);
    proxy_process_tell(forward->ports->proxy,
                       &(struct message){.type = MESSAGE_VISITED, .port = forward->outer}, inner);
}

static bool check(const struct ports *ports, const struct forward *wanted, struct error *error)
{
    if (ports->init < 0)
        return error_set(error, "this run has no network namespace to forward a port to");
    if (wanted->inner == ports->reserved.http || wanted->inner == ports->reserved.socks ||
        wanted->inner == FAMILY_DNS_PORT)
        return error_set(error, "port %u inside is sbx-net's own", wanted->inner);
    for (size_t i = 0; i < ports->count; i++) {
        if (ports->forwards[i].inner == wanted->inner && ports->forwards[i].way != wanted->way)
            return error_set(error, "port %u inside is forwarded the other way already",
                             wanted->inner);
    }
    return ports->count < MESSAGE_MAX_FORWARDS ||
           error_set(error, "a run forwards at most %d ports", MESSAGE_MAX_FORWARDS);
}

static void start(struct ports *ports, struct forward *forward, size_t index, int fd)
{
    if (fd < 0)
        return;
    if (forward->way == PORT_FROM_HOST) {
        proxy_process_tell(
            ports->proxy, &(struct message){.type = MESSAGE_HOST_PORT, .port = forward->outer}, fd);
        close(fd);
        return;
    }
    forward->events[index] =
        memory_checked(event_new(ports->base, fd, EV_READ | EV_PERSIST, on_visitor, forward));
    event_add(forward->events[index], NULL);
}

bool ports_add(struct ports *ports, enum port_way way, const char *pair, struct error *error)
{
    struct forward wanted = {.ports = ports, .way = way};
    const bool inside = way == PORT_FROM_HOST; /* where we listen, which is the port named first */
    if (!values_split_ports(pair, inside ? &wanted.inner : &wanted.outer,
                            inside ? &wanted.outer : &wanted.inner, error))
        return false;
    for (const struct forward *known = ports->forwards; known < ports->forwards + ports->count;
         known++) {
        if (known->way == way && known->inner == wanted.inner && known->outer == wanted.outer)
            return true;
    }
    if (!check(ports, &wanted, error))
        return false;

    const uint16_t port = inside ? wanted.inner : wanted.outer;
    const int v4 = listen_at(ports, inside, &ADDRESS_LOOPBACKS[0], port);
    const int v6 = v4 < 0 ? -1 : listen_at(ports, inside, &ADDRESS_LOOPBACKS[1], port);
    if (v4 < 0 || (v6 < 0 && errno != EAFNOSUPPORT && errno != EADDRNOTAVAIL)) {
        memory_auto_close(&v4);
        return error_set(error, "cannot listen on port %u %s: %m", port,
                         inside ? "inside" : "of the host");
    }
    audit_forward(ports->audit, ports_way_name(way), wanted.outer, wanted.inner);
    struct forward *forward = &ports->forwards[ports->count++];
    *forward = wanted;
    start(ports, forward, 0, v4);
    start(ports, forward, 1, v6);
    return true;
}

json_t *ports_describe(const struct ports *ports)
{
    json_t *items = json_array();
    for (const struct forward *item = ports->forwards; item < ports->forwards + ports->count;
         item++)
        json_array_append_new(items, json_pack("{ss si si}", "via", ports_way_name(item->way),
                                               "port", item->outer, "inner_port", item->inner));
    return items;
}

void ports_close(struct ports *ports)
{
    for (const struct forward *item = ports->forwards; item < ports->forwards + ports->count;
         item++) {
        for (size_t i = 0; i < COUNT_OF(item->events) && item->events[i]; i++) {
            const int fd = event_get_fd(item->events[i]);
            event_free(item->events[i]);
            close(fd);
        }
    }
}
