#include "proxy/conn/frontend.h"

#include "proxy/conn/handover.h"
#include "proxy/conn/reject.h"
#include "proxy/conn/sniff.h"
#include "proxy/conn/tls_origin.h"
#include "proxy/conn/upstream_handshake.h"
#include "proxy/gate/real_addresses.h"
#include "proxy/wire/proxy_protocol.h"
#include "proxy/wire/socks.h"

static bool open_within_limit(struct connection *connection)
{
    if (connection->set->count > connection->set->limit &&
        connection->egress.state == EGRESS_CHECKING)
        egress_refuse(&connection->egress, REASON_LIMIT);
    return connection_enter(connection, STAGE_OPENING);
}

/* Tells the client of a proxy port that its tunnel is open, unless it was told before. */
static void confirm_tunnel(struct connection *connection, enum via via)
{
    if (connection->tunnelled || via == VIA_HTTP)
        return;
    if (via == VIA_CONNECT)
        buffer_format(&connection->down.out, "HTTP/1.1 200 Connection established\r\n\r\n");
    if (via == VIA_SOCKS5)
        socks_write_reply(SOCKS_SUCCEEDED, &connection->down.out);
    connection->tunnelled = true;
}

static bool begin(struct connection *connection, enum via via,
                  const struct destination *destination)
{
    if (!real_addresses_is_ambiguous(connection->set->gate, destination)) {
        egress_begin(&connection->egress, via, destination, reader_of(""));
        return open_within_limit(connection);
    }
    /* The client sends the bytes that name its host only once it believes the tunnel open. */
    confirm_tunnel(connection, via);
    connection->choosing.via = via;
    connection->choosing.address = destination->host.address;
    connection->choosing.port = destination->port;
    return connection_enter(connection, STAGE_CHOOSING_NAME);
}

/* Finds the SNI or the Host in a stream's first bytes. `out` may point into `hello`. */
static enum parse_result find_claimed_name(struct reader bytes, struct tls_hello *hello,
                                           struct reader *out)
{
    const enum parse_result tls = bytes.length > 0 ? tls_detect(bytes) : PARSE_INCOMPLETE;
    if (tls == PARSE_INCOMPLETE)
        return tls;
    if (tls == PARSE_DONE) {
        const enum parse_result result = tls_parse_hello(bytes, hello);
        if (result == PARSE_DONE && hello->has_name)
            *out = (struct reader){hello->name, hello->name_length};
        return result;
    }
    struct http_request request;
    const enum parse_result result = http_parse_request(bytes, &request);
    struct reader port;
    if (result == PARSE_DONE && request.has_host)
        host_split_port(request.host, out, &port);
    return result;
}

bool frontend_choose_name(struct connection *connection)
{
    const struct destination destination = {host_from_address(&connection->choosing.address),
                                            connection->choosing.port};
    struct tls_hello hello;
    struct reader claimed = reader_of("");
    const enum parse_result result =
        find_claimed_name(buffer_bytes(&connection->up.held), &hello, &claimed);
    const bool may_wait =
        !connection->client.ended && connection->set->count <= connection->set->limit;
    if (result == PARSE_INCOMPLETE && may_wait) {
        /* On other ports, the server may be the one to speak first. */
        const int wait_ms =
            host_is_web_port(destination.port) ? CONNECTION_HANDSHAKE_MS : SNIFF_UNCLEAR_MS;
        if (!connection_waited(connection, wait_ms))
            return false;
    }
    egress_begin(&connection->egress, connection->choosing.via, &destination, claimed);
    return open_within_limit(connection);
}

static bool reject(struct connection *connection, enum via via, enum reason reason,
                   struct reader text)
{
    egress_reject(&connection->egress, via, reason, text);
    return connection_enter(connection, STAGE_REJECTING);
}

/* Handles an incomplete or invalid handshake. Closing before sending a byte is not a refusal. */
static bool handle_unfinished(struct connection *connection, enum via via, enum parse_result result)
{
    const bool over_limit = connection->set->count > connection->set->limit;
    if (result == PARSE_INCOMPLETE && !over_limit) {
        if (!connection_client_gave_up(connection))
            return false;
    }
    if (connection->up.held.length == 0 && !over_limit)
        return connection_enter(connection, STAGE_CLOSING);
    return reject(connection, via, over_limit ? REASON_LIMIT : REASON_PROTOCOL, reader_of(""));
}

/* The local address of a captured socket is the address that the client connected to. */
static bool get_original_destination(int fd, struct destination *out)
{
    union socket_address original;
    if (getsockname(fd, &original.any, &(socklen_t){sizeof original}) < 0)
        return false;
    struct address address;
    uint16_t port;
    if (!address_from_socket(&original.any, &address, &port))
        return false;
    *out = (struct destination){host_from_address(&address), port};
    return port != 0;
}

static void begin_captured(struct connection *connection)
{
    connection->tunnelled = true;
    struct destination destination;
    if (get_original_destination(connection->client.fd, &destination))
        begin(connection, VIA_TRANSPARENT, &destination);
    else
        reject(connection, VIA_TRANSPARENT, REASON_INVALID_HOST, reader_of(""));
}

static bool get_peer_address(int fd, struct address *out)
{
    union socket_address peer;
    if (getpeername(fd, &peer.any, &(socklen_t){sizeof peer}) < 0)
        return false;
    return address_from_socket(&peer.any, out, NULL);
}

static bool is_in_ranges(const struct address *address, const struct address_range *ranges,
                         size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (address_range_contains(&ranges[i], address))
            return true;
    }
    return false;
}

/* An unknown client is reset before any of its bytes are parsed. */
static bool refuse_client(struct connection *connection)
{
    egress_reject(&connection->egress, VIA_CONNECT, REASON_UNKNOWN_CLIENT, reader_of(""));
    return connection_end(connection, "refused");
}

static void begin_shared(struct connection *connection)
{
    const struct connections *set = connection->set;
    struct address address = {0};
    const bool has_address = get_peer_address(connection->client.fd, &address);
    const bool is_loopback =
        has_address && address_class_of(&address, NULL) == ADDRESS_CLASS_LOOPBACK;
    address_format(&address, connection->peer);
    connection->egress.client = connection->peer;
    if (is_in_ranges(&address, set->balancers, set->balancer_count))
        connection_enter(connection, STAGE_BALANCER_HEADER);
    else if (is_loopback || is_in_ranges(&address, set->clients, set->client_count))
        connection_enter(connection, STAGE_DETECT_PROXY_PROTOCOL);
    else
        refuse_client(connection);
}

/* A loopback address in the header is the balancer's loopback, so it too must be a listed client.
 */
bool frontend_read_balancer_header(struct connection *connection)
{
    struct proxy_protocol_header header;
    const enum parse_result result =
        proxy_protocol_parse(buffer_bytes(&connection->up.held), &header);
    if (result != PARSE_DONE)
        return handle_unfinished(connection, VIA_HTTP, result);
    buffer_drop(&connection->up.held, header.length);
    if (header.is_local)
        return connection_enter(connection, STAGE_CLOSING);
    address_format(&header.client, connection->peer);
    if (!is_in_ranges(&header.client, connection->set->clients, connection->set->client_count))
        return refuse_client(connection);
    return connection_enter(connection, STAGE_DETECT_PROXY_PROTOCOL);
}

void frontend_begin(struct connection *connection, enum socket_role role, uint16_t host_port)
{
    if (role == SOCKET_CAPTURE) {
        begin_captured(connection);
    } else if (role == SOCKET_SHARED) {
        begin_shared(connection);
    } else if (role == SOCKET_HOST_PORT) {
        connection->tunnelled = true;
        egress_begin_forward(&connection->egress, VIA_HOST_PORT, host_port);
        open_within_limit(connection);
    } else {
        connection_enter(connection,
                         role == SOCKET_SOCKS ? STAGE_SOCKS_GREETING : STAGE_PROXY_REQUEST);
    }
}

void frontend_begin_inbound(struct connection *connection, uint16_t host_port)
{
    struct egress *egress = &connection->egress;
    egress_begin_forward(egress, VIA_PUBLISH, host_port);
    open_within_limit(connection);
    if (egress->state == EGRESS_REFUSED) {
        connection_end(connection, "refused");
        return;
    }
    if (!egress_admit_inbound(egress))
        connection_end(connection, "refused");
    else if (connection->server.fd < 0)
        connection_end(connection, "nothing listens on that port inside");
    else
        sniff_relay(connection);
}

bool frontend_detect_protocol(struct connection *connection)
{
    const struct reader bytes = buffer_bytes(&connection->up.held);
    if (bytes.length == 0)
        return handle_unfinished(connection, VIA_HTTP, PARSE_INCOMPLETE);
    return connection_enter(connection, *bytes.data == SOCKS_VERSION ? STAGE_SOCKS_GREETING
                                                                     : STAGE_PROXY_REQUEST);
}

bool frontend_greet_socks(struct connection *connection)
{
    struct socks_greeting greeting;
    const enum parse_result result =
        socks_parse_greeting(buffer_bytes(&connection->up.held), &greeting);
    if (result != PARSE_DONE)
        return handle_unfinished(connection, VIA_SOCKS5, result);
    buffer_drop(&connection->up.held, greeting.length);
    socks_write_method_selection(greeting.offers_no_auth, &connection->down.out);
    return connection_enter(connection,
                            greeting.offers_no_auth ? STAGE_SOCKS_REQUEST : STAGE_CLOSING);
}

bool frontend_read_socks(struct connection *connection)
{
    struct socks_request request;
    const enum parse_result result =
        socks_parse_request(buffer_bytes(&connection->up.held), &request);
    if (result != PARSE_DONE)
        return handle_unfinished(connection, VIA_SOCKS5, result);

    struct destination destination = {host_from_address(&request.address), request.port};
    if (request.by_name) {
        if (!host_parse(request.name, &destination.host, NULL))
            return reject(connection, VIA_SOCKS5, REASON_INVALID_HOST, request.name);
    }
    if (!request.is_connect || request.port == 0)
        return reject(connection, VIA_SOCKS5,
                      request.is_connect ? REASON_INVALID_HOST : REASON_PROTOCOL,
                      reader_of(destination.host.text));
    buffer_drop(&connection->up.held, request.length);
    return begin(connection, VIA_SOCKS5, &destination);
}

/* Returns the part of a target that may be logged: neither the password nor the path. */
static struct reader without_secrets(struct reader authority)
{
    while (reader_until(&authority, '@', NULL))
        continue;
    return reader_item(&authority, '/');
}

bool frontend_parse_target(const struct http_request *request, struct destination *out)
{
    const uint16_t web_port = request->wants_tls ? PORT_HTTPS : PORT_HTTP;
    return host_parse_destination(request->authority,
                                  request->form == HTTP_CONNECT_FORM ? 0 : web_port, out);
}

bool frontend_read_http(struct connection *connection)
{
    struct http_request request;
    const enum parse_result result =
        http_parse_request(buffer_bytes(&connection->up.held), &request);
    if (result != PARSE_DONE)
        return handle_unfinished(connection, VIA_HTTP, result);
    if (request.form == HTTP_ORIGIN_FORM)
        return reject(connection, VIA_HTTP, REASON_PROTOCOL, reader_of(""));

    const enum via via = request.form == HTTP_CONNECT_FORM ? VIA_CONNECT : VIA_HTTP;
    struct destination destination;
    connection->originates_tls = request.wants_tls;
    if (!frontend_parse_target(&request, &destination))
        return reject(connection, via, REASON_INVALID_HOST, without_secrets(request.authority));
    if (via == VIA_CONNECT && handover_is_wanted(connection, &destination))
        return handover_to_supervisor(connection, &destination);
    /* A plain request stays held, to be checked like any other once the server is connected. */
    if (via == VIA_CONNECT)
        buffer_drop(&connection->up.held, request.length);
    return begin(connection, via, &destination);
}

bool frontend_confirm_open(struct connection *connection)
{
    const enum via via = connection->egress.via;
    if (via == VIA_HOST_PORT)
        return sniff_relay(connection);
    if (connection->originates_tls)
        return tls_origin_begin(connection);
    if (via == VIA_HTTP)
        return connection_enter(connection, STAGE_HTTP);
    confirm_tunnel(connection, via);
    if (connection->egress.is_loopback)
        return sniff_relay(connection);
    relay_allow(&connection->down, RELAY_ALL); /* some servers speak first */
    return connection_enter(connection, STAGE_SNIFFING);
}

/* HTTP proxies often refuse CONNECT to any port but 443, so plain requests use no tunnel. */
static bool on_server_connected(struct connection *connection, int fd)
{
    const struct egress *egress = &connection->egress;
    connection_attach_server(connection, fd);
    connection->proxied = egress->upstream && egress->gate->route->kind == UPSTREAM_HTTP &&
                          !connection->originates_tls &&
                          (egress->via == VIA_HTTP || sniff_is_strict(connection, PORT_HTTP));
    if (egress->upstream && !connection->proxied)
        return upstream_handshake_begin(connection);
    return frontend_confirm_open(connection);
}

bool frontend_open(struct connection *connection)
{
    const int fd = egress_advance(&connection->egress);
    if (fd >= 0)
        return on_server_connected(connection, fd);
    const enum egress_state state = connection->egress.state;
    if (state == EGRESS_REFUSED || state == EGRESS_FAILED)
        return connection_enter(connection, STAGE_REJECTING);

    /* A client that has only half-closed may still want its answer. */
    const struct io_socket *client = &connection->client;
    const bool gone = client->ended && (client->error || connection->set->draining);
    if (gone && (connection->up.held.length == 0 || !connection->tunnelled))
        return connection_end(connection, "the client left");
    return false;
}
