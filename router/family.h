/* The fixed addresses of the sandbox's network, for IPv4 and for IPv6. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

enum { FAMILY_CAPTURE_PORT = 1, FAMILY_DNS_PORT = 53 };

struct family {
    uint8_t number; /* AF_INET or AF_INET6 */
    uint8_t address_size;
    uint8_t destination_offset; /* in the IP header */
    uint8_t loopback[16];
    uint8_t loopback_prefix_size; /* in bytes */

    /* The source address of captured connections. Replies to this address are not captured. */
    uint8_t source[16];
};

/* 192.0.0.8 is the dummy address of RFC 7600, which no real host has. */
static const struct family FAMILY_V4 = {AF_INET, 4, 16, {127, 0, 0, 1}, 1, {192, 0, 0, 8}};
static const struct family FAMILY_V6 = {
    AF_INET6, 16, 24, {[15] = 1}, 16, {0xfd, 0x73, 0x62, 0x78, 0x6e, 0x74, [15] = 8}};

/*
 * The link to the proxy is a loopback, which is never congested. A namespace inherits the host's
 * algorithm, and BBR would pace the packets with a timer. Reno does not, and is in every kernel.
 */
static const char FAMILY_CONGESTION_CONTROL[] = "reno";
