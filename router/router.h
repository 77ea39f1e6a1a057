/*
 * Sets up a new network namespace so that everything the command sends ends at the proxy's sockets.
 *
 * The namespace has only `lo`. A `local` default route makes every address deliverable there, and
 * an nftables rule hands each such TCP connection to one listener, whose accepted sockets still
 * know their original destination. The route and the rule confine nothing: the command is confined
 * because the namespace has no link to the outside.
 *
 *   router    runs the steps in order
 *   family    the fixed addresses and ports, for IPv4 and IPv6
 *   routes    the loopback interface, its addresses and the default routes
 *   capture   the nftables rules
 *   refused_ports  reads which loopback ports refused a connection
 *   sockets   the listening sockets
 *   netlink   helpers for building netlink messages
 */
#pragma once

#include "common/error.h"
#include "common/message.h"

#include <stddef.h>

enum { ROUTER_MAX_SOCKETS = 8 };

#define ROUTER_NO_CAPTURE                                                                       \
    "this kernel lacks nftables with tproxy, so only programs that honour the proxy variables " \
    "reach the network.\nTo fix that, run: sudo modprobe -a nf_tables nft_tproxy"

struct router_ports {
    uint16_t http;
    uint16_t socks;
};

struct router {
    struct {
        enum socket_role role;
        int fd;
    } sockets[ROUTER_MAX_SOCKETS];
    size_t socket_count;
    int netfilter;  /* a netlink socket for refused_ports_read, or -1 */
    bool capturing; /* false if the kernel lacks nftables, so that only the proxy ports work */
};

/* Needs CAP_NET_ADMIN in the current network namespace. */
bool router_set_up(struct router_ports ports, struct router *out, struct error *error);
