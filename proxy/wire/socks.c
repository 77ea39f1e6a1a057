#include "proxy/wire/socks.h"

enum { METHOD_NO_PASSWORD = 0, METHOD_NONE_ACCEPTED = 0xff, COMMAND_CONNECT = 1 };
enum { TYPE_V4 = 1, TYPE_NAME = 3, TYPE_V6 = 4 };

static enum parse_result take_version(struct reader *bytes)
{
    uint8_t version;
    if (!reader_u8(bytes, &version))
        return PARSE_INCOMPLETE;
    return version == SOCKS_VERSION ? PARSE_DONE : PARSE_INVALID;
}

enum parse_result socks_parse_greeting(struct reader bytes, struct socks_greeting *out)
{
    struct reader rest = bytes;
    struct reader methods;
    const enum parse_result result = take_version(&rest);
    if (result != PARSE_DONE)
        return result;
    if (!reader_prefixed(&rest, 1, &methods))
        return PARSE_INCOMPLETE;
    out->length = bytes.length - rest.length;
    out->offers_no_auth = reader_contains(methods, METHOD_NO_PASSWORD);
    return PARSE_DONE;
}

static bool take_command_and_type(struct reader *bytes, uint8_t *command, uint8_t *type)
{
    if (!reader_u8(bytes, command))
        return false;
    if (!reader_take(bytes, 1, NULL)) /* reserved */
        return false;
    return reader_u8(bytes, type);
}

static bool take_host(struct reader *bytes, uint8_t type, struct reader *host)
{
    if (type == TYPE_NAME)
        return reader_prefixed(bytes, 1, host);
    const size_t size = type == TYPE_V4 ? sizeof(struct in_addr) : sizeof(struct in6_addr);
    return reader_take(bytes, size, host);
}

enum parse_result socks_parse_request(struct reader bytes, struct socks_request *out)
{
    struct reader rest = bytes;
    const enum parse_result result = take_version(&rest);
    if (result != PARSE_DONE)
        return result;
    uint8_t command;
    uint8_t type;
    if (!take_command_and_type(&rest, &command, &type))
        return PARSE_INCOMPLETE;
    if (type != TYPE_V4 && type != TYPE_NAME && type != TYPE_V6)
        return PARSE_INVALID;

    *out = (struct socks_request){.is_connect = command == COMMAND_CONNECT,
                                  .by_name = type == TYPE_NAME};
    struct reader host;
    if (!take_host(&rest, type, &host))
        return PARSE_INCOMPLETE;
    if (!reader_u16(&rest, &out->port))
        return PARSE_INCOMPLETE;
    if (out->by_name)
        out->name = host;
    else
        out->address = address_from_bytes(type == TYPE_V4 ? ADDRESS_V4 : ADDRESS_V6, host.data);
    out->length = bytes.length - rest.length;
    return PARSE_DONE;
}

void socks_write_method_selection(bool accepted, struct buffer *out)
{
    const uint8_t choice[] = {SOCKS_VERSION, accepted ? METHOD_NO_PASSWORD : METHOD_NONE_ACCEPTED};
    buffer_add(out, choice, sizeof choice);
}

/* The bound address is left zero, so that the sandbox does not learn the host's address. */
void socks_write_reply(enum socks_reply reply, struct buffer *out)
{
    const uint8_t bytes[10] = {SOCKS_VERSION, (uint8_t)reply, 0, TYPE_V4};
    buffer_add(out, bytes, sizeof bytes);
}

void socks_write_greeting(bool offer_password, struct buffer *out)
{
    const uint8_t count = offer_password ? 2 : 1;
    buffer_add(out,
               (const uint8_t[]){SOCKS_VERSION, count, METHOD_NO_PASSWORD, SOCKS_METHOD_PASSWORD},
               2 + count);
}

void socks_write_password(const char *user, const char *password, struct buffer *out)
{
    buffer_format(out, "\1%c%s%c%s", (int)strlen(user), user, (int)strlen(password), password);
}

static uint8_t address_type_of(const struct host *host)
{
    if (!host->is_address)
        return TYPE_NAME;
    return host->address.family == ADDRESS_V4 ? TYPE_V4 : TYPE_V6;
}

void socks_write_request(const struct destination *destination, struct buffer *out)
{
    const struct host *host = &destination->host;
    const uint8_t type = address_type_of(host);
    buffer_add(out, (const uint8_t[]){SOCKS_VERSION, COMMAND_CONNECT, 0, type}, 4);
    if (host->is_address)
        buffer_add(out, host->address.bytes, address_bits(&host->address) / 8);
    else
        buffer_format(out, "%c%s", (int)strlen(host->text), host->text);
    buffer_add(out, &(uint16_t){htons(destination->port)}, sizeof(uint16_t));
}

/* A reply has the shape of a request, with its code in the place of the command. */
enum parse_result socks_parse_reply(struct reader bytes, enum socks_reply *reply, size_t *length)
{
    struct socks_request as_request;
    const enum parse_result result = socks_parse_request(bytes, &as_request);
    if (result == PARSE_DONE) {
        *reply = (uint8_t)bytes.data[1];
        *length = as_request.length;
    }
    return result;
}
