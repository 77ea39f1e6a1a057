#include "proxy/conn/upstream_handshake.h"

#include "common/base64.h"
#include "common/memory.h"
#include "proxy/conn/frontend.h"
#include "proxy/wire/socks.h"

enum {
    STATUS_FORBIDDEN = 403,
    STATUS_WANTS_CREDENTIALS = 407,
    STATUS_OTHER = 502,
    STATUS_TIMEOUT = 504
};

/* Returns the Proxy-Authorization line, or "" if there are no credentials. */
static char *credentials_of(const struct upstream_route *route)
{
    if (!*route->user)
        return memory_string("");
    AUTO_FREE char *pair = memory_format("%s:%s", route->user, route->password);
    AUTO_BUFFER struct buffer encoded = {0};
    base64_append_encoded(&encoded, reader_of(pair));
    return memory_format("Proxy-Authorization: Basic %.*s\r\n", (int)encoded.length,
                         encoded.memory);
}

void upstream_handshake_write_request(const struct connection *connection,
                                      const struct http_request *request, struct buffer *out)
{
    char target[DESTINATION_TEXT_SIZE];
    host_format_destination(&connection->egress.destination, target);
    AUTO_FREE char *credentials = credentials_of(connection->set->gate->route);
    http_write_proxied_request(request, target, credentials, out);
}

static const char *describe_failure(unsigned status)
{
    if (status == STATUS_WANTS_CREDENTIALS)
        return "the upstream proxy wants other credentials";
    if (status == STATUS_FORBIDDEN)
        return "the upstream proxy forbids it";
    return "the upstream proxy could not connect";
}

bool upstream_handshake_fail(struct connection *connection, unsigned status)
{
    struct egress *egress = &connection->egress;
    egress->state = EGRESS_FAILED;
    egress->dial_error = status == STATUS_TIMEOUT ? ETIMEDOUT : 0;
    egress->failure = describe_failure(status);
    buffer_free(&connection->down.held);
    relay_cancel(&connection->up);
    if (!connection->proxied) /* the socket has carried only the handshake */
        io_socket_close(&connection->server, true);
    return connection_enter(connection, STAGE_REJECTING);
}

bool upstream_handshake_begin(struct connection *connection)
{
    const struct upstream_route *route = connection->set->gate->route;
    if (route->kind == UPSTREAM_SOCKS) {
        socks_write_greeting(*route->user, &connection->up.out);
        connection->handshake_step = HANDSHAKE_SOCKS_CHOICE;
    } else {
        char target[DESTINATION_TEXT_SIZE];
        host_format_destination(&connection->egress.destination, target);
        AUTO_FREE char *credentials = credentials_of(route);
        buffer_format(&connection->up.out, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", target,
                      target, credentials);
        connection->handshake_step = HANDSHAKE_HTTP_REPLY;
    }
    return connection_enter(connection, STAGE_UPSTREAM);
}

/* The log counts the client's bytes, and not those of this handshake. */
static bool succeed(struct connection *connection, size_t reply_length)
{
    buffer_drop(&connection->down.held, reply_length);
    connection->server.bytes_written = 0;
    connection->server.bytes_read = connection->down.held.length;
    return frontend_confirm_open(connection);
}

static bool read_http_reply(struct connection *connection, struct reader bytes)
{
    struct http_response response;
    const enum parse_result result = http_parse_response(bytes, true, &response);
    if (result == PARSE_INCOMPLETE)
        return false;
    if (result == PARSE_INVALID)
        return upstream_handshake_fail(connection, STATUS_OTHER);
    if (response.status / 100 != 2)
        return upstream_handshake_fail(connection, response.status);
    return succeed(connection, response.length);
}

static bool read_socks_reply(struct connection *connection, struct reader bytes)
{
    enum socks_reply reply;
    size_t length;
    const enum parse_result result = socks_parse_reply(bytes, &reply, &length);
    if (result == PARSE_INCOMPLETE)
        return false;
    if (result == PARSE_INVALID)
        return upstream_handshake_fail(connection, STATUS_OTHER);
    if (reply == SOCKS_SUCCEEDED)
        return succeed(connection, length);
    const unsigned status = reply == SOCKS_NOT_ALLOWED ? STATUS_FORBIDDEN : STATUS_OTHER;
    return upstream_handshake_fail(connection, status);
}

/* The replies to a greeting and to a password are both a version and a code; 0 means success. */
static bool read_socks_code(struct connection *connection, struct reader bytes)
{
    const struct upstream_route *route = connection->set->gate->route;
    if (!reader_take(&bytes, 1, NULL))
        return false;
    uint8_t code;
    if (!reader_u8(&bytes, &code))
        return false;
    buffer_drop(&connection->down.held, 2);
    if (code == 0) {
        socks_write_request(&connection->egress.destination, &connection->up.out);
        connection->handshake_step = HANDSHAKE_SOCKS_REPLY;
    } else if (code == SOCKS_METHOD_PASSWORD &&
               connection->handshake_step == HANDSHAKE_SOCKS_CHOICE && *route->user) {
        socks_write_password(route->user, route->password, &connection->up.out);
        connection->handshake_step = HANDSHAKE_SOCKS_AUTH_REPLY;
    } else {
        return upstream_handshake_fail(connection, STATUS_WANTS_CREDENTIALS);
    }
    return true;
}

static bool read_reply(struct connection *connection)
{
    const struct reader bytes = buffer_bytes(&connection->down.held);
    if (connection->handshake_step == HANDSHAKE_HTTP_REPLY)
        return read_http_reply(connection, bytes);
    if (connection->handshake_step == HANDSHAKE_SOCKS_REPLY)
        return read_socks_reply(connection, bytes);
    return read_socks_code(connection, bytes);
}

bool upstream_handshake_step(struct connection *connection)
{
    if (read_reply(connection))
        return true;
    if (connection->server.ended)
        return upstream_handshake_fail(connection, STATUS_OTHER);
    if (!connection_waited(connection, HAPPY_EYEBALLS_TIMEOUT_MS))
        return false;
    return upstream_handshake_fail(connection, STATUS_TIMEOUT);
}
