/*
 * Fuzzes HTTP/2 from both peers. Each frame of the input starts with two bytes: an action (the
 * sender, and what happens next) and a length. Whatever the peers send, a server that reads the
 * relay's output gets only admitted requests.
 */
#include "proxy/inspect/h2_relay.h"
#include "proxy/inspect/nghttp2.h"
#include "tests/fuzz/fuzz.h"

enum { FROM_SERVER = 1, CLIENT_READS = 2, SERVER_READS = 4, DROPS_SERVER = 0xf8 };

/* A POST is held for its first two bytes, the first of which can refuse it. */
static enum h2_relay_verdict admit(void *context, void **request_state, struct h2_headers *head,
                                   struct reader body, bool has_ended, struct buffer *answer)
{
    (void)context;
    const bool is_post = reader_is(h2_headers_find(head, ":method"), "POST");
    if (!*request_state)
        *request_state = malloc(1);
    if (is_post && body.length < 2 && !has_ended)
        return H2_RELAY_HOLD;
    if (reader_equals(h2_headers_find(head, ":path"), reader_of("/")) &&
        !reader_starts_with(body, "!"))
        return H2_RELAY_FORWARD;
    free(*request_state);
    *request_state = NULL;
    h2_headers_free(head);
    h2_headers_add_text(head, ":status", "403");
    buffer_format(answer, "refused");
    return body.length % 2 ? H2_RELAY_ANSWER_AFTER_BODY : H2_RELAY_ANSWER;
}

static void watch(void *context, void *request_state, struct reader bytes)
{
    (void)context;
    REQUIRE(request_state && bytes.data);
}

static void respond(void *context, void *request_state, unsigned status)
{
    (void)context;
    REQUIRE(request_state && status >= 200);
}

static void end(void *context, void *request_state)
{
    (void)context;
    free(request_state);
}

static int check_field(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                       size_t name_length, const uint8_t *value, size_t value_length, uint8_t flags,
                       void *context)
{
    (void)session, (void)frame, (void)flags, (void)context;
    REQUIRE(!reader_is((struct reader){(const char *)name, name_length}, ":path") ||
            (value_length == 1 && *value == '/'));
    return 0;
}

static nghttp2_session *new_mock_server(void)
{
    nghttp2_session_callbacks *callbacks;
    nghttp2_session *mock_server;
    REQUIRE(nghttp2.option_new || nghttp2_load(NULL));
    nghttp2.session_callbacks_new(&callbacks);
    nghttp2.session_callbacks_set_on_header_callback(callbacks, check_field);
    nghttp2.session_server_new2(&mock_server, callbacks, NULL, NULL);
    nghttp2.session_callbacks_del(callbacks);
    return mock_server;
}

static bool step(struct h2_relay *h2, nghttp2_session *mock_server, uint8_t action,
                 struct reader payload)
{
    AUTO_BUFFER struct buffer frame = {0};
    AUTO_BUFFER struct buffer to_client = {0};
    AUTO_BUFFER struct buffer to_server = {0};
    struct reader header; /* type, flags and stream */
    if (reader_take(&payload, 3, &header)) {
        buffer_add(&frame,
                   (char[]){0, 0, (char)payload.length, header.data[0], header.data[1], 0, 0, 0,
                            header.data[2]},
                   9);
        buffer_add(&frame, payload.data, payload.length);
    }
    if (action >= DROPS_SERVER)
        h2_relay_drop_server(h2);
    const bool ok =
        h2_relay_receive(h2, action & FROM_SERVER ? H2_RELAY_SERVER : H2_RELAY_CLIENT,
                         buffer_bytes(&frame)) &&
        h2_relay_send(h2, H2_RELAY_CLIENT, &to_client, action & CLIENT_READS ? 100 : 0) &&
        h2_relay_send(h2, H2_RELAY_SERVER, &to_server, action & SERVER_READS ? 200 : 0);
    nghttp2.session_mem_recv(mock_server, (const uint8_t *)buffer_bytes(&to_server).data,
                             to_server.length);
    return ok && !h2_relay_is_done(h2, H2_RELAY_CLIENT) &&
           h2_relay_memory(h2).data >= h2_relay_queued(h2, H2_RELAY_SERVER);
}

FUZZ(input)
{
    static const struct reader SETTINGS = {"\0\0\0\4\0\0\0\0\0", 9};
    nghttp2_session *mock_server = new_mock_server();
    struct h2_relay_windows windows = {0};
    struct h2_relay *h2 =
        h2_relay_new((struct h2_relay_hooks){admit, NULL, respond, watch, end, NULL}, &windows);
    REQUIRE(h2_relay_receive(h2, H2_RELAY_CLIENT, reader_of(NGHTTP2_CLIENT_MAGIC)) &&
            h2_relay_receive(h2, H2_RELAY_CLIENT, SETTINGS) &&
            h2_relay_receive(h2, H2_RELAY_SERVER, SETTINGS));
    uint8_t action;
    for (struct reader payload; reader_u8(&input, &action) &&
                                reader_prefixed(&input, 1, &payload) &&
                                step(h2, mock_server, action, payload);)
        continue;
    h2_relay_free(h2);
    REQUIRE(windows.bulk_count == 0);
    nghttp2.session_del(mock_server);
}
