/*
 * The ports of the sandbox's loopback that refused a connection. The kernel answers those
 * connections, so no process of ours sees them. Instead, rules in capture.c collect the answers in
 * an nftables set, which the supervisor reads once, when the command has ended.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define REFUSED_PORTS_TABLE "sbx-net"
#define REFUSED_PORTS_SET "answers"

/* The set takes no more keys after this many. */
enum { REFUSED_PORTS_MAX = 1024 };

/* One answer to a SYN. nftables pads each field of a key to four bytes. */
struct refused_ports_key {
    _Alignas(4) uint16_t port; /* in network byte order */
    _Alignas(4) uint8_t tcp_flags;
};

struct refused_ports {
    uint16_t items[REFUSED_PORTS_MAX];
    size_t count;
};

/* Lists the ports that refused a connection and never accepted one. `netfilter` is the router's. */
void refused_ports_read(int netfilter, struct refused_ports *out);

/* Takes a port off the list, and returns whether it was there. */
bool refused_ports_remove(struct refused_ports *ports, uint16_t port);
