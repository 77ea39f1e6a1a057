#include "allowlist/address.h"

#include "common/text.h"

#include <arpa/inet.h>

enum { V4_SIZE = 4, V6_SIZE = 16, V4_IN_V6_AT = V6_SIZE - V4_SIZE };

struct address address_from_bytes(enum address_family family, const void *bytes)
{
    static const uint8_t mapped[V4_IN_V6_AT] = {[10] = 0xff, [11] = 0xff};
    const uint8_t *from = bytes;
    if (family == ADDRESS_V6 && memcmp(from, mapped, sizeof mapped) == 0) {
        family = ADDRESS_V4;
        from += sizeof mapped;
    }
    struct address address = {.family = family};
    memcpy(address.bytes, from, family == ADDRESS_V4 ? V4_SIZE : V6_SIZE);
    return address;
}

bool address_parse(struct reader text, struct address *out)
{
    char string[ADDRESS_TEXT_SIZE];
    uint8_t bytes[V6_SIZE];
    const bool v6 = reader_contains(text, ':');
    if (!reader_to_string(text, string, sizeof string))
        return false;
    if (inet_pton(v6 ? AF_INET6 : AF_INET, string, bytes) != 1)
        return false;
    *out = address_from_bytes(v6 ? ADDRESS_V6 : ADDRESS_V4, bytes);
    return true;
}

void address_format(const struct address *address, char out[ADDRESS_TEXT_SIZE])
{
    inet_ntop(address->family == ADDRESS_V4 ? AF_INET : AF_INET6, address->bytes, out,
              ADDRESS_TEXT_SIZE);
}

bool address_equal(const struct address *a, const struct address *b)
{
    return a->family == b->family && memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

unsigned address_bits(const struct address *address)
{
    return 8 * (address->family == ADDRESS_V4 ? V4_SIZE : V6_SIZE);
}

struct address address_unwrapped(const struct address *address)
{
    static const struct address_range nat64 = {{ADDRESS_V6, {0x00, 0x64, 0xff, 0x9b}}, 96};
    static const struct address_range six_to_four = {{ADDRESS_V6, {0x20, 0x02}}, 16};
    static const struct address_range compatible = {{ADDRESS_V6, {0}}, 96};
    static const struct address_range any_and_loopback = {{ADDRESS_V6, {0}}, 127};

    if (address_range_contains(&six_to_four, address))
        return address_from_bytes(ADDRESS_V4, address->bytes + 2);
    if (address_range_contains(&nat64, address) ||
        (address_range_contains(&compatible, address) &&
         !address_range_contains(&any_and_loopback, address)))
        return address_from_bytes(ADDRESS_V4, address->bytes + V4_IN_V6_AT);
    return *address;
}

bool address_from_socket(const struct sockaddr *socket, struct address *out, uint16_t *port)
{
    union socket_address copy;
    if (socket->sa_family == AF_INET) {
        memcpy(&copy.v4, socket, sizeof copy.v4);
        *out = address_from_bytes(ADDRESS_V4, &copy.v4.sin_addr);
    } else if (socket->sa_family == AF_INET6) {
        memcpy(&copy.v6, socket, sizeof copy.v6);
        *out = address_from_bytes(ADDRESS_V6, &copy.v6.sin6_addr);
    } else {
        return false;
    }
    if (port)
        *port = ntohs(socket->sa_family == AF_INET ? copy.v4.sin_port : copy.v6.sin6_port);
    return true;
}

socklen_t address_to_socket(const struct address *address, uint16_t port, union socket_address *out)
{
    if (address->family == ADDRESS_V4) {
        out->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
        memcpy(&out->v4.sin_addr, address->bytes, V4_SIZE);
        return sizeof out->v4;
    }
    out->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
    memcpy(&out->v6.sin6_addr, address->bytes, V6_SIZE);
    return sizeof out->v6;
}

struct address_range address_range_around(const struct address *address, unsigned prefix)
{
    struct address_range range = {.base.family = address->family, .prefix = prefix};
    memcpy(range.base.bytes, address->bytes, prefix / 8);
    if (prefix % 8)
        range.base.bytes[prefix / 8] = (uint8_t)(address->bytes[prefix / 8] & 0xff00 >> prefix % 8);
    return range;
}

bool address_range_parse(struct reader text, struct address_range *out, struct error *error)
{
    const bool has_prefix = reader_contains(text, '/');
    const struct reader base = reader_item(&text, '/');
    struct address address;
    if (!address_parse(base, &address))
        return error_set(error, "not an IP address");

    /* The prefix of a mapped range counts the 96 bits that parsing dropped. */
    const unsigned bits = address_bits(&address);
    const unsigned dropped = reader_contains(base, ':') ? 8 * V6_SIZE - bits : 0;
    uint64_t prefix = dropped + bits;
    bool is_number = true;
    if (has_prefix)
        is_number = text_to_number(text.data, text.length, dropped + bits, &prefix);
    if (!is_number || prefix < dropped)
        return error_set(error, "the prefix length must be a number from %u to %u", dropped,
                         dropped + bits);

    *out = address_range_around(&address, (unsigned)prefix - dropped);
    if (address_equal(&out->base, &address))
        return true;
    char start[ADDRESS_TEXT_SIZE];
    address_format(&out->base, start);
    return error_set(error, "the address has bits set past the prefix; the range is %s/%u", start,
                     out->prefix);
}

bool address_range_contains(const struct address_range *range, const struct address *address)
{
    if (range->base.family != address->family)
        return false;
    const struct address_range around = address_range_around(address, range->prefix);
    return address_equal(&around.base, &range->base);
}
