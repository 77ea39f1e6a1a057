#include "router/router.h"

#include "router/capture.h"
#include "router/routes.h"
#include "router/sockets.h"

static bool add_socket(struct router *router, enum socket_role role, const struct family *family,
                       uint16_t port, struct error *error)
{
    const int fd = sockets_open(role, family, port);
    if (fd < 0)
        return error_set(error, "cannot listen on port %u inside the sandbox: %m", port);
    router->sockets[router->socket_count].role = role;
    router->sockets[router->socket_count++].fd = fd;
    return true;
}

static bool check_netlink(int result, const char *step, struct error *error)
{
    if (result != 0)
        return error_set(error, "cannot %s inside the sandbox: %s", step, nl_geterror(result));
    return true;
}

static bool set_up_family(struct router *router, struct nl_sock *socket,
                          const struct family *family, struct error *error)
{
    if (!add_socket(router, SOCKET_DNS_DATAGRAM, family, FAMILY_DNS_PORT, error))
        return false;
    if (!add_socket(router, SOCKET_DNS_STREAM, family, FAMILY_DNS_PORT, error))
        return false;
    /* Without capture there is no route either, so a direct connection fails at once. */
    if (!router->capturing)
        return true;
    if (!add_socket(router, SOCKET_CAPTURE, family, FAMILY_CAPTURE_PORT, error))
        return false;
    return check_netlink(routes_add_default(socket, family), "add a route", error);
}

/* Adds the IPv6 source address. Fails if IPv6 is off, which is not an error. */
static bool try_ipv6(struct nl_sock *socket)
{
    if (!sockets_supports_family(&FAMILY_V6))
        return false;
    return routes_add_source(socket, &FAMILY_V6) == 0;
}

bool router_set_up(struct router_ports ports, struct router *out, struct error *error)
{
    static const struct family *const FAMILIES[] = {&FAMILY_V4, &FAMILY_V6};
    *out = (struct router){0};
    AUTO_NETLINK struct nl_sock *socket = netlink_open(NETLINK_ROUTE);
    if (!socket)
        return error_set(error, "cannot open a netlink socket inside the sandbox: %m");
    if (!check_netlink(routes_bring_up_loopback(socket), "bring up the loopback interface", error))
        return false;
    if (!check_netlink(routes_add_source(socket, &FAMILY_V4), "add an address", error))
        return false;

    routes_tune_loopback(socket); /* a failure costs only speed */
    const bool has_ipv6 = try_ipv6(socket);
    const size_t count = has_ipv6 ? 2 : 1;
    out->capturing = capture_install(FAMILIES, count, &out->netfilter);
    for (size_t i = 0; i < count; i++) {
        if (!set_up_family(out, socket, FAMILIES[i], error))
            return false;
    }
    if (!add_socket(out, SOCKET_HTTP, &FAMILY_V4, ports.http, error))
        return false;
    return add_socket(out, SOCKET_SOCKS, &FAMILY_V4, ports.socks, error);
}
