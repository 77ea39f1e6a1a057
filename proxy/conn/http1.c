#include "proxy/conn/http1.h"

#include "common/memory.h"
#include "proxy/conn/frontend.h"
#include "proxy/conn/reject.h"
#include "proxy/conn/sniff.h"
#include "proxy/conn/upstream_handshake.h"
#include "proxy/gate/request.h"
#include "proxy/inspect/foreign_key.h"

enum { STATUS_SWITCHING = 101, STATUS_FIRST_FINAL = 200 };

_Static_assert(BODY_UNBOUNDED == RELAY_ALL, "a body without end passes whole");

/* The limit on a held body as it was sent, with the framing of its chunks. */
enum { MAX_HELD_BODY = 2 * CONTENT_MAX_SIZE };

enum exchange_state {
    EXCHANGE_FORWARDING,
    EXCHANGE_HOLDING,    /* the decision needs more of the body */
    EXCHANGE_DISCARDING, /* the refusal waits for the end of the body */
};

struct held_request {
    struct buffer head;
    struct buffer body; /* as it was sent */
    struct buffer content;
    uint64_t piece_left;
    struct error_page refusal;
};

struct http1_exchange {
    enum exchange_state state;
    struct held_request held;
    struct body request;
    struct body response;
    uint64_t watched_piece_left;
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

bool http1_is_holding(const struct connection *connection)
{
    return connection->exchange && connection->exchange->state != EXCHANGE_FORWARDING;
}

size_t http1_held_memory(const struct connection *connection)
{
    if (!connection->exchange)
        return 0;
    const struct held_request *held = &connection->exchange->held;
    return held->head.capacity + held->body.capacity + held->content.capacity +
           held->refusal.body.capacity;
}

static void free_held_bytes(struct held_request *held)
{
    buffer_free(&held->head);
    buffer_free(&held->body);
    buffer_free(&held->content);
}

void http1_end(struct connection *connection)
{
    struct http1_exchange *exchange = connection->exchange;
    if (!exchange)
        return;
    if (exchange->pending)
        request_end(&connection->egress, exchange->pending);
    free_held_bytes(&exchange->held);
    error_page_free(&exchange->held.refusal);
    free(exchange);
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
                                     const struct http_request *request, bool *expects_continue,
                                     struct error_page *page)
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
        .fields = request->fields,
        .next_field = http_next_field,
    };
    struct reader name;
    struct reader value;
    for (struct reader fields = request->fields; http_next_field(&fields, &name, &value);)
        request_note_field(&summary, name, value);
    *expects_continue = summary.expects_continue && reader_is(request->version, "HTTP/1.1");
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

static void forward_head(struct connection *connection, struct reader head)
{
    const size_t early = connection->sent_early;
    if (connection->egress.tls_verified)
        add_with_secrets(connection, head, &connection->up.out);
    else
        buffer_add(&connection->up.out, head.data + early, head.length - early);
    connection->sent_early = 0;
}

static void forward_held(struct connection *connection)
{
    struct http1_exchange *exchange = connection->exchange;
    struct held_request *held = &exchange->held;
    AUTO_BUFFER struct buffer head = {0};
    struct reader line;
    for (struct reader rest = buffer_bytes(&held->head); reader_until(&rest, '\n', &line);) {
        struct reader field = line;
        if (!request_drops_field(exchange->pending, reader_item(&field, ':')))
            buffer_add(&head, line.data, line.length + strlen("\n"));
    }
    forward_head(connection, buffer_bytes(&head));
    buffer_add(&connection->up.out, buffer_bytes(&held->body).data, held->body.length);
    relay_allow(&connection->up, held->piece_left);
    free_held_bytes(held);
    exchange->state = EXCHANGE_FORWARDING;
}

/* Takes what has arrived of the body, and returns PARSE_DONE at the body's end. */
static enum parse_result take_held_body(struct connection *connection)
{
    struct http1_exchange *exchange = connection->exchange;
    struct held_request *held = &exchange->held;
    const struct reader arrived = buffer_bytes(&connection->up.held);
    const bool keeps = exchange->state == EXCHANGE_HOLDING;
    struct reader rest = arrived;
    enum parse_result result = PARSE_DONE;
    while (result == PARSE_DONE &&
           (exchange->request.state != BODY_ENDED || held->piece_left > 0)) {
        struct reader content;
        result = body_take(&exchange->request, &held->piece_left, &rest, &content);
        if (keeps)
            buffer_add(&held->content, content.data, content.length);
    }
    if (keeps)
        buffer_add(&held->body, arrived.data, arrived.length - rest.length);
    buffer_drop(&connection->up.held, arrived.length - rest.length);
    return result == PARSE_INCOMPLETE && connection->client.ended ? PARSE_INVALID : result;
}

static bool reject_body(struct connection *connection)
{
    const bool has_key = connection->exchange->request.has_refused_trailer;
    return reject_begin(connection, has_key ? REASON_FOREIGN_KEY : REASON_PROTOCOL);
}

static bool continue_held(struct connection *connection)
{
    struct http1_exchange *exchange = connection->exchange;
    struct held_request *held = &exchange->held;
    const enum parse_result result = take_held_body(connection);
    if (exchange->state == EXCHANGE_DISCARDING) {
        if (result == PARSE_INCOMPLETE)
            return false;
        return reject_answer(connection, &held->refusal);
    }
    if (result == PARSE_INVALID)
        return reject_body(connection);
    enum content_extent extent = CONTENT_WHOLE;
    if (result == PARSE_INCOMPLETE)
        extent = held->body.length < MAX_HELD_BODY ? CONTENT_PARTIAL : CONTENT_CUT_OFF;
    exchange->pending = request_read_body(&connection->egress, exchange->pending,
                                          buffer_bytes(&held->content), extent, &held->refusal);
    if (!exchange->pending) {
        if (held->refusal.status != ERROR_PAGE_OK)
            return reject_answer(connection, &held->refusal);
        free_held_bytes(held);
        exchange->state = EXCHANGE_DISCARDING;
        return true;
    }
    if (request_is_held(exchange->pending)) {
        connection->deadline_ms = request_hold_deadline(&connection->egress);
        return false;
    }
    forward_held(connection);
    return true;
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
    bool expects_continue;
    struct pending_request *pending = admit(connection, &request, &expects_continue, &page);
    if (!pending)
        return reject_answer(connection, &page);
    connection->exchange = memory_zeroed(sizeof *connection->exchange);
    *connection->exchange =
        (struct http1_exchange){.request = request.body,
                                .pending = pending,
                                .wants_websocket = request.wants_websocket,
                                .is_head = reader_equals(request.method, reader_of("HEAD"))};
    if (request_refuses_foreign_keys(&connection->egress))
        connection->exchange->request.refuses_trailer = foreign_key_in_trailer;
    buffer_drop(&connection->up.held, request.length);
    if (request_is_held(pending)) {
        connection->exchange->state = EXCHANGE_HOLDING;
        buffer_add(&connection->exchange->held.head, buffer_bytes(&head).data, head.length);
        if (expects_continue)
            buffer_format(&connection->down.out, "HTTP/1.1 100 Continue\r\n\r\n");
    } else {
        forward_head(connection, buffer_bytes(&head));
    }
    return connection_enter(connection, STAGE_HTTP);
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

/* Like pass_piece for the response, but shows each byte to the gate first. */
static enum parse_result pass_watched(struct connection *connection)
{
    struct http1_exchange *exchange = connection->exchange;
    struct relay *down = &connection->down;
    if (exchange->response.state == BODY_ENDED && exchange->watched_piece_left == 0)
        return PARSE_INCOMPLETE;
    struct reader rest = buffer_bytes(&down->held);
    struct reader content;
    const enum parse_result result =
        body_take(&exchange->response, &exchange->watched_piece_left, &rest, &content);
    if (result == PARSE_INCOMPLETE && connection->server.ended && rest.length > 0)
        return PARSE_INVALID;
    if (result != PARSE_DONE)
        return result;
    request_watch(&connection->egress, exchange->pending, content);
    relay_allow(down, down->held.length - rest.length);
    if (!request_watches_response(exchange->pending)) {
        relay_allow(down, exchange->watched_piece_left);
        exchange->watched_piece_left = 0;
    }
    return PARSE_DONE;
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
    if (exchange->state != EXCHANGE_FORWARDING)
        return continue_held(connection);
    const enum parse_result sent = pass_piece(&exchange->request, &connection->up);
    if (sent == PARSE_DONE)
        return true;
    if (sent == PARSE_INVALID)
        return reject_body(connection);
    if (!exchange->is_answered)
        return read_response_head(connection);
    enum parse_result received;
    if (request_watches_response(exchange->pending))
        received = pass_watched(connection);
    else
        received = pass_piece(&exchange->response, &connection->down);
    if (received == PARSE_DONE)
        return true;
    if (received == PARSE_INVALID)
        return pass_rest_unparsed(connection);

    if (!is_forwarded(&exchange->request, &connection->up) || !relay_is_flushed(&connection->up))
        return false;
    if (is_forwarded(&exchange->response, &connection->down) && exchange->watched_piece_left == 0) {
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
