#include "proxy/conn/http2.h"

#include "common/clock.h"
#include "common/memory.h"
#include "proxy/gate/request.h"
#include "proxy/inspect/foreign_key.h"

/* Once this many bytes wait to be written to a peer, further data stays in its stream. */
enum { MAX_WAITING = 64 * 1024 };

static void write_error_page(const struct error_page *page, bool to_head, struct h2_headers *head,
                             struct buffer *body)
{
    AUTO_FREE char *status = memory_format("%d", page->status);
    AUTO_FREE char *length = memory_format("%zu", page->body.length);
    h2_headers_free(head);
    h2_headers_add_text(head, ":status", status);
    h2_headers_add_text(head, "x-proxy-error", page->cause);
    h2_headers_add_text(head, "content-type", page->content_type);
    h2_headers_add_text(head, "x-content-type-options", "nosniff");
    h2_headers_add_text(head, "content-length", length);
    buffer_add(body, page->body.memory, to_head ? 0 : page->body.length);
}

/* Injects the secrets, and leaves out the fields that the gate drops. */
static void rewrite_head(const struct egress *egress, struct pending_request *pending,
                         struct h2_headers *head)
{
    AUTO_H2_HEADERS struct h2_headers original = *head;
    *head = (struct h2_headers){0};
    struct h2_header field;
    for (struct reader rest = buffer_bytes(&original.packed); h2_headers_next(&rest, &field);) {
        if (request_drops_field(pending, field.name))
            continue;
        AUTO_BUFFER struct buffer real = {0};
        if (request_swap(egress, pending, field.name, field.value, &real))
            field = (struct h2_header){field.name, buffer_bytes(&real), true};
        h2_headers_add(head, field);
    }
}

/* A server behind an HTTP/1 gateway would read a space as the end of the path. */
static bool is_well_formed(const struct h2_headers *head, struct reader target)
{
    for (uint8_t c; reader_u8(&target, &c);) {
        if (c <= ' ' || c == 0x7f)
            return false;
    }
    return reader_is(h2_headers_find(head, ":scheme"), "https");
}

static bool next_field(struct reader *fields, struct reader *name, struct reader *value)
{
    struct h2_header field;
    if (!h2_headers_next(fields, &field))
        return false;
    *name = field.name;
    *value = field.value;
    return true;
}

static struct pending_request *admit_head(struct egress *egress, const struct h2_headers *head,
                                          bool has_body, struct error_page *page)
{
    struct request request = {.method = h2_headers_find(head, ":method"),
                              .target = h2_headers_find(head, ":path"),
                              .authority = h2_headers_find(head, ":authority"),
                              .host = h2_headers_find(head, "host"),
                              .has_body = has_body,
                              .fields = buffer_bytes(&head->packed),
                              .next_field = next_field};
    struct h2_header field;
    for (struct reader rest = buffer_bytes(&head->packed); h2_headers_next(&rest, &field);)
        request_note_field(&request, field.name, field.value);
    if (egress->state == EGRESS_OPEN && !is_well_formed(head, request.target))
        egress_refuse(egress, REASON_PROTOCOL);

    return request_admit(egress, &request, page);
}

static enum h2_relay_verdict admit(void *context, void **request_state, struct h2_headers *head,
                                   struct reader body, bool has_ended, struct buffer *answer)
{
    struct egress *egress = context;
    AUTO_ERROR_PAGE struct error_page page = {0};
    struct pending_request *pending = *request_state;
    if (!pending)
        pending = admit_head(egress, head, !has_ended, &page);
    const bool was_held = pending && request_is_held(pending);
    if (was_held)
        pending = request_read_body(egress, pending, body,
                                    has_ended ? CONTENT_WHOLE : CONTENT_PARTIAL, &page);
    *request_state = pending;
    if (!pending) {
        const bool is_head = reader_equals(h2_headers_find(head, ":method"), reader_of("HEAD"));
        write_error_page(&page, is_head, head, answer);
        return page.status == ERROR_PAGE_OK ? H2_RELAY_ANSWER_AFTER_BODY : H2_RELAY_ANSWER;
    }
    if (request_is_held(pending))
        return H2_RELAY_HOLD;
    if (was_held || egress->gate->secrets->count > 0)
        rewrite_head(egress, pending, head);
    return H2_RELAY_FORWARD;
}

static void watch_response(void *egress, void *pending, struct reader bytes)
{
    request_watch(egress, pending, bytes);
}

static bool admit_trailer(void *context, struct reader name, struct reader value)
{
    struct egress *egress = context;
    if (!request_refuses_foreign_keys(egress) || !foreign_key_in_trailer(name, value))
        return true;
    if (egress->state == EGRESS_OPEN)
        egress_refuse(egress, REASON_FOREIGN_KEY);
    return false;
}

static void log_response(void *egress, void *pending, unsigned status)
{
    request_log(egress, pending, status);
}

static void end_request(void *egress, void *pending)
{
    request_end(egress, pending);
}

bool http2_begin(struct connection *connection)
{
    connection->h2 =
        h2_relay_new((struct h2_relay_hooks){admit, admit_trailer, log_response, watch_response,
                                             end_request, &connection->egress},
                     &connection->set->windows);
    return connection_enter(connection, STAGE_HTTP2);
}

void http2_end(struct connection *connection)
{
    h2_relay_free(connection->h2);
    connection->h2 = NULL;
}

/* Feeds the bytes that `relay` has read to `h2`, and queues the frames for the other peer. */
static bool transfer(struct h2_relay *h2, struct relay *relay, enum h2_relay_end from,
                     bool *changed)
{
    const size_t waiting = relay->out.length;
    const enum h2_relay_end to = from == H2_RELAY_CLIENT ? H2_RELAY_SERVER : H2_RELAY_CLIENT;
    bool ok = h2_relay_receive(h2, from, buffer_bytes(&relay->held));
    if (ok)
        ok = h2_relay_send(h2, to, &relay->out, MAX_WAITING);
    *changed |= relay->held.length > 0 || relay->out.length != waiting;
    buffer_free(&relay->held);
    return ok;
}

static bool transfer_both(struct connection *connection, bool *changed)
{
    if (!transfer(connection->h2, &connection->up, H2_RELAY_CLIENT, changed))
        return false;
    return transfer(connection->h2, &connection->down, H2_RELAY_SERVER, changed);
}

/* Data that the client sent before leaving is still delivered, within the linger time. */
static bool end_after_client_left(struct connection *connection)
{
    if (!relay_is_flushed(&connection->up)) {
        if (!connection_waited(connection, CONNECTION_LINGER_MS))
            return false;
    }
    const bool mid_request = h2_relay_has_streams(connection->h2);
    return connection_end(connection, mid_request ? "the client left in mid-request" : NULL);
}

/* Returns whether the time was up for a held request. */
static bool check_hold_time(struct connection *connection)
{
    if (!h2_relay_is_holding(connection->h2))
        return false;
    connection->deadline_ms = request_hold_deadline(&connection->egress);
    if (clock_ms() < connection->deadline_ms)
        return false;
    return h2_relay_retry_held(connection->h2);
}

bool http2_step(struct connection *connection)
{
    struct h2_relay *h2 = connection->h2;
    const struct io_socket *client = &connection->client;
    bool changed = false;
    if (!transfer_both(connection, &changed))
        return connection_end(connection, "a peer broke the rules of HTTP/2");
    if (changed)
        return true;
    if (client->ended || client->write_closed)
        return end_after_client_left(connection);
    if (check_hold_time(connection))
        return true;

    const bool server_gone = connection->server.ended || connection->egress.state == EGRESS_REFUSED;
    if (server_gone || h2_relay_is_done(h2, H2_RELAY_SERVER)) {
        if (h2_relay_drop_server(h2)) {
            relay_cancel(&connection->up);
            return true;
        }
    }
    if (!h2_relay_is_done(h2, H2_RELAY_CLIENT))
        return false;
    connection_drop_server(
        connection, connection->server.error ? strerrordesc_np(connection->server.error) : NULL);
    return connection_enter(connection, STAGE_CLOSING);
}
