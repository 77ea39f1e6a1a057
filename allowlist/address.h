/* IP addresses and ranges. An IPv4-mapped address is always held as plain IPv4. */
#pragma once

#include "common/error.h"
#include "common/reader.h"

#include <netinet/in.h>

enum { ADDRESS_TEXT_SIZE = INET6_ADDRSTRLEN };

enum address_family { ADDRESS_V4, ADDRESS_V6 };

struct address {
    enum address_family family;
    uint8_t bytes[16]; /* IPv4 uses the first four; the rest are zero */
};

static const struct address ADDRESS_LOOPBACKS[] = {{ADDRESS_V4, {127, 0, 0, 1}},
                                                   {ADDRESS_V6, {[15] = 1}}};

struct address_range {
    struct address base;
    unsigned prefix;
};

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

struct address address_from_bytes(enum address_family family, const void *bytes);

/* Accepts four decimal numbers or IPv6 text, without brackets, zone or shorthand. */
bool address_parse(struct reader text, struct address *out);

void address_format(const struct address *address, char out[ADDRESS_TEXT_SIZE]);
bool address_equal(const struct address *a, const struct address *b);
unsigned address_bits(const struct address *address);

/*
 * Returns the IPv4 address inside a NAT64, 6to4 or IPv4-compatible address. Any other address is
 * returned unchanged.
 */
struct address address_unwrapped(const struct address *address);

/* Fails for families other than IPv4 and IPv6. `port` may be NULL. */
bool address_from_socket(const struct sockaddr *socket, struct address *out, uint16_t *port);

/* Returns the length of the socket address in `out`. */
socklen_t address_to_socket(const struct address *address, uint16_t port,
                            union socket_address *out);

/* Returns the range with this prefix length that holds `address`. */
struct address_range address_range_around(const struct address *address, unsigned prefix);

/* Accepts ADDRESS/PREFIX, or an address alone as a range of one. */
bool address_range_parse(struct reader text, struct address_range *out, struct error *error);

bool address_range_contains(const struct address_range *range, const struct address *address);
