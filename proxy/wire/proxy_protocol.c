#include "proxy/wire/proxy_protocol.h"

enum { V2_LOCAL = 0x20, V2_PROXY = 0x21, TCP_OVER_V4 = 0x11, TCP_OVER_V6 = 0x21 };

/* The payload starts with the source and destination addresses, and then their ports. */
enum { V4_ADDRESSES_SIZE = 12, V6_ADDRESSES_SIZE = 36 };

static const char SIGNATURE[] = "\r\n\r\n\0\r\nQUIT\n";

static enum parse_result take_signature(struct reader *bytes)
{
    for (size_t i = 0; i < sizeof SIGNATURE - 1; i++) {
        uint8_t byte;
        if (!reader_u8(bytes, &byte))
            return PARSE_INCOMPLETE;
        if (byte != (uint8_t)SIGNATURE[i])
            return PARSE_INVALID;
    }
    return PARSE_DONE;
}

static bool read_client(uint8_t transport, struct reader payload, struct address *out)
{
    if (transport == TCP_OVER_V4 && payload.length >= V4_ADDRESSES_SIZE)
        *out = address_from_bytes(ADDRESS_V4, payload.data);
    else if (transport == TCP_OVER_V6 && payload.length >= V6_ADDRESSES_SIZE)
        *out = address_from_bytes(ADDRESS_V6, payload.data);
    else
        return false;
    return true;
}

enum parse_result proxy_protocol_parse(struct reader bytes, struct proxy_protocol_header *out)
{
    struct reader rest = bytes;
    const enum parse_result signature = take_signature(&rest);
    if (signature != PARSE_DONE)
        return signature;
    uint8_t command;
    uint8_t transport;
    uint16_t size;
    struct reader payload;
    if (!reader_u8(&rest, &command))
        return PARSE_INCOMPLETE;
    if (command != V2_LOCAL && command != V2_PROXY)
        return PARSE_INVALID;
    if (!reader_u8(&rest, &transport))
        return PARSE_INCOMPLETE;
    if (!reader_u16(&rest, &size))
        return PARSE_INCOMPLETE;
    if (size > PROXY_PROTOCOL_MAX_PAYLOAD)
        return PARSE_INVALID;
    if (!reader_take(&rest, size, &payload))
        return PARSE_INCOMPLETE;
    *out = (struct proxy_protocol_header){.length = bytes.length - rest.length,
                                          .is_local = command == V2_LOCAL};
    if (out->is_local)
        return PARSE_DONE;
    return read_client(transport, payload, &out->client) ? PARSE_DONE : PARSE_INVALID;
}
