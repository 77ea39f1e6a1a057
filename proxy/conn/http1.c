#include "proxy/conn/http1.h"

#include "common/memory.h"
#include "proxy/conn/frontend.h"
#include "proxy/conn/reject.h"
#include "proxy/conn/sniff.h"
#include "proxy/conn/upstream_handshake.h"
#include "proxy/gate/request.h"

enum { STATUS_SWITCHING = 101, STATUS_FIRST_FINAL = 200 };

_Static_assert(BODY_UNBOUNDED == RELAY_ALL, "a body without end passes whole");

struct http1_exchange {
    struct body request;
    struct body response;
    struct pending_request *pending;
    bool is_answered; /* the final response's head has passed */
    bool wants_websocket;
    bool is_head;
};

static void log_request(struct connection *connection, unsigned status)
{
    request_log(&connection->egress, connection->exchange->pending, status);
    connection->exchange->is_answered = true;
}

bool http1_is_answering(const struct connection *connection)
{
    return connection->exchange && connection->exchange->is_answered;
}

void http1_end(struct connection *connection)
{
    if (connection->exchange && connection->exchange->pending)
        request_end(&connection->egress, connection->exchange->pending);
    free(connection->exchange);
    connection->exchange = NULL;
}

/* A server that expects no body with these methods may read the body as a second request. */
static bool is_misleading(const struct http_request *request)
{
    return request->body.state != BODY_ENDED &&
           (reader_is(request->method, "GET") || reader_is(request->method, "HEAD") ||
            reader_is(request->method, "OPTIONS"));
}

static struct pending_request *admit(struct connection *connection,
                                     const struct http_request *request, struct error_page *page)
{
    /* An upstream proxy may echo a TRACE request, including the proxy credentials. */
    if (connection->proxied && reader_is(request->method, "TRACE") &&
        connection->egress.state != EGRESS_REFUSED)
        egress_refuse(&connection->egress, REASON_PROTOCOL);
    /* Only `raw` lets a request to port 80 of a name leave out its host. */
    const struct destination *destination = &connection->egress.destination;
    connection->egress.needs_raw |= destination->port == PORT_HTTP &&
                                    !destination->host.is_address && !request->has_host &&
                                    request->form != HTTP_ABSOLUTE_FORM;
    struct request summary = {
        .method = request->method,
        .target = request->path,
        .authority = request->form == HTTP_ABSOLUTE_FORM ? request->authority : (struct reader){0},
        .host = request->has_host ? request->host : (struct reader){0},
        .needs_host = sniff_is_strict(connection, PORT_HTTP),
        .ambiguous = is_misleading(request),
        .has_body = request->body.state != BODY_ENDED,
        .wants_upgrade = request->wants_websocket,
    };
    struct reader name;
    struct reader value;
    for (struct reader fields = request->fields; http_next_field(&fields, &name, &value);)
        request_note_field(&summary, name, value);
    return request_admit(&connection->egress, &summary, page);
}

/* Copies a head from write_head to `out`, with the secrets injected. */
static void add_with_secrets(struct connection *connection, struct reader head, struct buffer *out)
{
    struct reader fields = head;
    struct reader name;
    struct reader value;
    for (reader_until(&fields, '\n', NULL); http_next_field(&fields, &name, &value);) {
        AUTO_BUFFER struct buffer real = {0};
        if (!request_swap(&connection->egress, connection->exchange->pending, name, value, &real))
            continue;
        const size_t before = (size_t)(value.data - head.data);
        buffer_add(out, head.data, before);
        buffer_add(out, real.memory, real.length);
        reader_take(&head, before + value.length, NULL);
    }
    buffer_add(out, head.data, head.length);
}

/* A client of the proxy port may name a new server in each request. */
static bool is_for_another_server(const struct connection *connection,
                                  const struct http_request *request)
{
    const struct egress *egress = &connection->egress;
    if (connection->tunnelled)
        return false;
    if (request->form != HTTP_ABSOLUTE_FORM || request->wants_tls != connection->originates_tls)
        return true;
    struct destination wanted;
    if (!frontend_parse_target(request, &wanted))
        return true;
    if (host_equal(&wanted.host, &egress->requested))
        return wanted.port != egress->destination.port;
    if (!fake_ip_to_name(&egress->gate->fake_ips, &wanted.host))
        return true;
    return wanted.port != egress->destination.port ||
           !host_equal(&wanted.host, &egress->destination.host);
}

static void write_head(const struct connection *connection, const struct http_request *request,
                       struct buffer *out)
{
    if (connection->proxied)
        upstream_handshake_write_request(connection, request, out);
    else
        http_write_request(request, out);
}

/* Bytes sent while their protocol was unclear must be the start of the rewritten head. */
static bool continues_early_bytes(const struct connection *connection, struct reader head)
{
    const size_t early = connection->sent_early;
    return early <= head.length &&
           memcmp(head.data, buffer_bytes(&connection->up.held).data, early) == 0;
}

static bool forward_head(struct connection *connection, const struct http_request *request,
                         struct reader head)
{
    const size_t early = connection->sent_early;
    if (connection->egress.tls_verified)
        add_with_secrets(connection, head, &connection->up.out);
    else
        buffer_add(&connection->up.out, head.data + early, head.length - early);
    buffer_drop(&connection->up.held, request->length);
    connection->sent_early = 0;
    return connection_enter(connection, STAGE_HTTP);
}

static bool start_request(struct connection *connection)
{
    struct reader bytes = buffer_bytes(&connection->up.held);
    struct http_request request;
    const enum parse_result result = http_parse_request(bytes, &request);
    if (result != PARSE_DONE) {
        /* Some clients send a blank line after a body, and then nothing for a long time. */
        if (connection->sent_early == 0 && reader_is(bytes, "\r\n")) {
            buffer_free(&connection->up.held);
            return true;
        }
        if (result == PARSE_INVALID)
            return reject_begin(connection, REASON_PROTOCOL);
        if (connection_client_gave_up(connection))
            return reject_begin(connection, REASON_PROTOCOL);
        return false;
    }
    if (is_for_another_server(connection, &request)) {
        connection_drop_server(connection, NULL);
        return connection_enter(connection, STAGE_PROXY_REQUEST);
    }
    /* A request for an https URL must not leave through a plain tunnel. */
    if (request.wants_tls && !connection->egress.tls_verified)
        return reject_begin(connection, REASON_PROTOCOL);
    AUTO_BUFFER struct buffer head = {0};
    write_head(connection, &request, &head);
    if (!continues_early_bytes(connection, buffer_bytes(&head)))
        egress_refuse(&connection->egress, REASON_PROTOCOL);
    AUTO_ERROR_PAGE struct error_page page = {0};
    struct pending_request *pending = admit(connection, &request, &page);
    if (!pending)
        return reject_answer(connection, &page);
    connection->exchange = memory_zeroed(sizeof *connection->exchange);
    *connection->exchange =
        (struct http1_exchange){.request = request.body,
                                .pending = pending,
                                .wants_websocket = request.wants_websocket,
                                .is_head = reader_equals(request.method, reader_of("HEAD"))};
    return forward_head(connection, &request, buffer_bytes(&head));
}

/* Allows the next piece of a body, if there is one and the previous piece has passed. */
static enum parse_result pass_piece(struct body *body, struct relay *relay)
{
    if (body->state == BODY_ENDED || relay->allowance > 0)
        return PARSE_INCOMPLETE;
    uint64_t span;
    const enum parse_result result = body_next(body, buffer_bytes(&relay->held), &span);
    if (result == PARSE_DONE)
        relay_allow(relay, span);
    const bool cut_short =
        result == PARSE_INCOMPLETE && relay->from->ended && relay->held.length > 0;
    return cut_short ? PARSE_INVALID : result;
}

/* A response that cannot be framed passes to the client unparsed. No further request follows. */
static bool pass_rest_unparsed(struct connection *connection)
{
    log_request(connection, 0);
    connection->exchange->response = body_until_close();
    return true;
}

static bool read_response_head(struct connection *connection)
{
    struct http1_exchange *exchange = connection->exchange;
    struct http_response response;
    const enum parse_result result =
        http_parse_response(buffer_bytes(&connection->down.held), exchange->is_head, &response);
    if (result == PARSE_INCOMPLETE && !connection->server.ended)
        return false;
    if (connection->proxied && (result != PARSE_DONE || response.is_proxy_error))
        return upstream_handshake_fail(connection, result == PARSE_DONE ? response.status : 0);
    if (result != PARSE_DONE)
        return pass_rest_unparsed(connection);

    relay_allow(&connection->down, response.length);
    if (response.status < STATUS_FIRST_FINAL && response.status != STATUS_SWITCHING)
        return true;
    log_request(connection, response.status);
    exchange->response = response.status == STATUS_SWITCHING ? body_until_close() : response.body;
    if (response.status == STATUS_SWITCHING && exchange->wants_websocket) {
        /* The egress keeps the request, so that a later rule can end the WebSocket. */
        exchange->pending = NULL;
        http1_end(connection);
        sniff_relay(connection);
    }
    return true;
}

static bool is_forwarded(const struct body *body, const struct relay *relay)
{
    return body->state == BODY_ENDED && relay->allowance == 0;
}

static bool continue_exchange(struct connection *connection)
{
    struct http1_exchange *exchange = connection->exchange;
    const enum parse_result sent = pass_piece(&exchange->request, &connection->up);
    if (sent == PARSE_DONE)
        return true;
    if (sent == PARSE_INVALID)
        return reject_begin(connection, REASON_PROTOCOL);
    if (!exchange->is_answered)
        return read_response_head(connection);
    const enum parse_result received = pass_piece(&exchange->response, &connection->down);
    if (received == PARSE_DONE)
        return true;
    if (received == PARSE_INVALID)
        return pass_rest_unparsed(connection);

    if (!is_forwarded(&exchange->request, &connection->up) || !relay_is_flushed(&connection->up))
        return false;
    if (is_forwarded(&exchange->response, &connection->down)) {
        http1_end(connection);
        return true;
    }
    /* The server has closed, so a request that is still held is dropped. */
    const bool abandoned = connection->server.ended && connection->up.held.length > 0;
    if (abandoned)
        buffer_free(&connection->up.held);
    return abandoned;
}

bool http1_step(struct connection *connection)
{
    if (connection->exchange)
        return continue_exchange(connection);
    /* Between requests, a server sends data only to announce that it is closing. */
    if (connection->server.ended || connection->down.held.length > 0) {
        if (connection->server.error)
            return false;
        relay_allow(&connection->down, connection->down.held.length);
        connection_drop_server(connection, NULL);
        return connection_enter(connection, STAGE_CLOSING);
    }
    if (connection->up.held.length == 0)
        return false;
    return start_request(connection);
}
