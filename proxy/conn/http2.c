#include "proxy/conn/http2.h"

#include "common/memory.h"
#include "proxy/gate/request.h"

/* With this much waiting for a peer, its streams keep their data. */
enum { MAX_WAITING = 64 * 1024 };

static void write_denial(const struct denial *denial, bool to_head, struct fields *head,
                         struct buffer *body)
{
    AUTO_FREE char *status = memory_format("%d", denial->status);
    AUTO_FREE char *length = memory_format("%zu", denial->body.length);
    fields_free(head);
    fields_add_text(head, ":status", status);
    fields_add_text(head, "x-proxy-error", denial->cause);
    fields_add_text(head, "content-type", "text/plain");
    fields_add_text(head, "x-content-type-options", "nosniff");
    fields_add_text(head, "content-length", length);
    buffer_add(body, denial->body.memory, to_head ? 0 : denial->body.length);
}

static void add_secrets(const struct passage *passage, struct request_note *note,
                        struct fields *head)
{
    AUTO_FIELDS struct fields original = *head;
    *head = (struct fields){0};
    struct field field;
    for (struct reader rest = buffer_bytes(&original.packed); fields_next(&rest, &field);) {
        AUTO_BUFFER struct buffer real = {0};
        if (request_swap(passage, note, field.name, field.value, &real))
            field = (struct field){field.name, buffer_bytes(&real), true};
        fields_add(head, field);
    }
}

/* A server behind an HTTP/1 gateway would read a blank in the path as its end. */
static bool is_well_formed(const struct fields *head, struct reader target)
{
    for (uint8_t c; reader_u8(&target, &c);) {
        if (c <= ' ' || c == 0x7f)
            return false;
    }
    return reader_is(fields_find(head, ":scheme"), "https");
}

static void *admit(void *context, struct fields *head, struct buffer *body)
{
    struct passage *passage = context;
    struct request request = {.method = fields_find(head, ":method"),
                              .target = fields_find(head, ":path"),
                              .authority = fields_find(head, ":authority"),
                              .host = fields_find(head, "host")};
    struct field field;
    for (struct reader rest = buffer_bytes(&head->packed); fields_next(&rest, &field);)
        request.misleading |= request_is_override(field.name);
    if (passage->state == PASSAGE_OPEN && !is_well_formed(head, request.target))
        passage_refuse(passage, REASON_PROTOCOL);

    AUTO_DENIAL struct denial denial = {0};
    struct request_note *note = request_admit(passage, &request, &denial);
    if (!note)
        write_denial(&denial, reader_equals(request.method, reader_of("HEAD")), head, body);
    else if (passage->gate->secrets->count > 0)
        add_secrets(passage, note, head);
    return note;
}

static void log_response(void *passage, void *note, unsigned status)
{
    request_log(passage, note, status);
}

static void end_request(void *passage, void *note)
{
    request_end(passage, note);
}

bool streams_begin(struct connection *connection)
{
    connection->bridge =
        bridge_new((struct bridge_judge){admit, log_response, end_request, &connection->passage},
                   &connection->set->windows);
    return connection_enter(connection, STAGE_HTTP2);
}

void streams_end(struct connection *connection)
{
    bridge_free(connection->bridge);
    connection->bridge = NULL;
}

/* Takes in what a flow has read, and fills it with what is due to the other peer. */
static bool carry(struct bridge *bridge, struct flow *flow, enum bridge_end from, bool *changed)
{
    const size_t waiting = flow->out.length;
    const bool sound = bridge_receive(bridge, from, buffer_bytes(&flow->held)) &&
                       bridge_send(bridge, from == BRIDGE_CLIENT ? BRIDGE_SERVER : BRIDGE_CLIENT,
                                   &flow->out, MAX_WAITING);
    *changed |= flow->held.length > 0 || flow->out.length != waiting;
    buffer_free(&flow->held);
    return sound;
}

bool streams_step(struct connection *connection)
{
    struct bridge *bridge = connection->bridge;
    const struct side *client = &connection->client;
    bool changed = false;
    if (!carry(bridge, &connection->up, BRIDGE_CLIENT, &changed) ||
        !carry(bridge, &connection->down, BRIDGE_SERVER, &changed))
        return connection_end(connection, "a peer broke the rules of HTTP/2");
    if (changed)
        return true;
    if (client->ended || client->deaf)
        return (flow_is_flushed(&connection->up) ||
                connection_waited(connection, CONNECTION_LINGER_MS)) &&
               connection_end(connection,
                              bridge_has_streams(bridge) ? "the client left in mid-request" : NULL);

    const bool server_gone =
        connection->server.ended || connection->passage.state == PASSAGE_REFUSED;
    if ((server_gone || bridge_is_done(bridge, BRIDGE_SERVER)) && bridge_lose_server(bridge)) {
        flow_cancel(&connection->up);
        return true;
    }
    if (!bridge_is_done(bridge, BRIDGE_CLIENT))
        return false;
    connection_drop_server(
        connection, connection->server.error ? strerrordesc_np(connection->server.error) : NULL);
    return connection_enter(connection, STAGE_CLOSING);
}
