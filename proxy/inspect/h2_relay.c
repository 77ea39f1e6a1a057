#include "proxy/inspect/h2_relay.h"

#include "common/memory.h"
#include "common/text.h"
#include "proxy/inspect/nghttp2.h"
#include "proxy/wire/http.h"

#include <sys/param.h>
#include <sys/queue.h>

enum {
    FRAME_HEADER = 9,
    MAX_QUEUED_FRAMES = 8 * H2_RELAY_MAX_STREAMS,
    MAX_SENT_HEAD = 8 * HTTP_MAX_HEAD,
    MAX_INTERIM = 16
};

/* A stream with one peer, and what that peer has sent on it. */
struct half {
    int32_t id;               /* 0 while there is no such stream */
    struct h2_headers fields; /* the head being read, and later the trailers */
    struct buffer data;
    uint64_t passed; /* bytes of data forwarded */
    bool has_head;
    bool ended;
};

enum stream_state {
    STREAM_RELAYING,
    STREAM_HELD,       /* `held_head` is the request's */
    STREAM_DISCARDING, /* `held_head` is that of the answer, which waits for the request's end */
};

struct stream {
    LIST_ENTRY(stream) link;
    enum stream_state state;
    struct h2_headers held_head;
    struct half halves[2];
    void *request_state;
    size_t head_size; /* libnghttp2 and the request state may each keep a copy of the head */
    unsigned interim_count;
};

struct peer {
    struct h2_relay *h2;
    enum h2_relay_end end;
    nghttp2_session *session; /* NULL once the server is dropped */
    struct buffer *out;       /* while sending */
    size_t limit;
};

struct h2_relay {
    struct h2_relay_hooks hooks;
    struct h2_relay_windows *windows;
    struct peer peers[2];
    LIST_HEAD(, stream) streams;
    size_t held_count;
};

static enum h2_relay_end opposite(enum h2_relay_end end)
{
    return end == H2_RELAY_CLIENT ? H2_RELAY_SERVER : H2_RELAY_CLIENT;
}

static void reset(struct h2_relay *h2, const struct stream *stream, enum h2_relay_end end,
                  uint32_t code)
{
    if (stream->halves[end].id)
        nghttp2.submit_rst_stream(h2->peers[end].session, NGHTTP2_FLAG_NONE, stream->halves[end].id,
                                  code);
}

static void set_state(struct h2_relay *h2, struct stream *stream, enum stream_state state)
{
    h2->held_count -= stream->state == STREAM_HELD;
    stream->state = state;
    h2->held_count += stream->state == STREAM_HELD;
}

/* The body of a held request does not wait for the other peer, and the `admit` hook limits it. */
static size_t queued_length(const struct stream *stream, enum h2_relay_end from)
{
    return stream->state == STREAM_RELAYING ? stream->halves[from].data.length : 0;
}

static bool is_bulk(const struct half *half)
{
    return half->passed >= H2_RELAY_MIN_WINDOW / 2;
}

static size_t window_of(const struct h2_relay *h2, const struct half *half)
{
    if (!is_bulk(half))
        return H2_RELAY_MIN_WINDOW;
    const size_t share = H2_RELAY_SHARED_WINDOW / h2->windows->bulk_count;
    return MAX(H2_RELAY_MIN_WINDOW, MIN(share, H2_RELAY_MAX_WINDOW));
}

/* Reopens a peer's window on a stream, once half of the window has been forwarded. */
static void update_window(const struct h2_relay *h2, const struct stream *stream,
                          enum h2_relay_end from)
{
    const struct half *half = &stream->halves[from];
    nghttp2_session *session = h2->peers[from].session;
    if (!session || !half->id || half->ended)
        return;
    const int32_t credit = nghttp2.session_get_stream_local_window_size(session, half->id);
    const size_t in_flight = (size_t)MAX(credit, 0) + queued_length(stream, from);
    const size_t window = window_of(h2, half);
    if (in_flight <= window / 2)
        nghttp2.submit_window_update(session, NGHTTP2_FLAG_NONE, half->id,
                                     (int32_t)(window - in_flight));
}

/* Drops data that came from a peer, and credits that peer's flow-control windows. */
static void release_data(struct h2_relay *h2, struct stream *stream, enum h2_relay_end from,
                         size_t count)
{
    struct half *half = &stream->halves[from];
    const bool is_local_response =
        from == H2_RELAY_SERVER && !stream->halves[H2_RELAY_CLIENT].has_head;
    buffer_drop(&half->data, count);
    buffer_trim(&half->data);
    if (count == 0 || !h2->peers[from].session || is_local_response)
        return;
    h2->windows->bulk_count -= is_bulk(half);
    half->passed += count;
    h2->windows->bulk_count += is_bulk(half);
    nghttp2.session_consume_connection(h2->peers[from].session, count);
    update_window(h2, stream, from);
}

static void free_stream(struct h2_relay *h2, struct stream *stream)
{
    if (stream->request_state)
        h2->hooks.end(h2->hooks.context, stream->request_state);
    for (enum h2_relay_end end = H2_RELAY_CLIENT; end <= H2_RELAY_SERVER; end++) {
        release_data(h2, stream, end, stream->halves[end].data.length);
        h2->windows->bulk_count -= is_bulk(&stream->halves[end]);
        h2_headers_free(&stream->halves[end].fields);
    }
    set_state(h2, stream, STREAM_RELAYING);
    h2_headers_free(&stream->held_head);
    LIST_REMOVE(stream, link);
    free(stream);
}

/* A complete response outlives the server's stream. Otherwise the other half is reset too. */
static void close_half(struct h2_relay *h2, struct stream *stream, enum h2_relay_end end,
                       uint32_t code)
{
    const enum h2_relay_end other = opposite(end);
    const bool complete =
        stream->halves[end].ended && (end == H2_RELAY_SERVER || code == NGHTTP2_NO_ERROR);
    stream->halves[end].id = 0;
    release_data(h2, stream, other, stream->halves[other].data.length);
    if (!stream->halves[other].id)
        free_stream(h2, stream);
    else if (!complete || !stream->halves[H2_RELAY_SERVER].ended)
        reset(h2, stream, other, code == NGHTTP2_NO_ERROR ? NGHTTP2_CANCEL : code);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the library sets the signature */
static ssize_t next_data_length(nghttp2_session *session, int32_t id, uint8_t *unused,
                                size_t max_length, uint32_t *flags, nghttp2_data_source *source,
                                void *context)
{
    (void)unused;
    const struct peer *peer = context;
    const struct half *half = &((struct stream *)source->ptr)->halves[opposite(peer->end)];
    if (half->data.length == 0 && !half->ended)
        return NGHTTP2_ERR_DEFERRED;
    *flags |= NGHTTP2_DATA_FLAG_NO_COPY;
    if (half->data.length > max_length)
        return (ssize_t)max_length;
    if (half->ended)
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    if (half->ended && half->fields.count > 0) {
        AUTO_FREE nghttp2_nv *trailers = h2_headers_list(&half->fields);
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
        if (nghttp2.submit_trailer(session, id, trailers, half->fields.count) < 0)
            return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    }
    return (ssize_t)half->data.length;
}

static int write_data(nghttp2_session *session, nghttp2_frame *frame, const uint8_t *header,
                      size_t length, nghttp2_data_source *source, void *context)
{
    (void)session;
    (void)frame;
    const struct peer *peer = context;
    struct stream *stream = source->ptr;
    const enum h2_relay_end from = opposite(peer->end);
    const size_t waiting = stream->halves[from].data.length;
    buffer_reserve(peer->out, FRAME_HEADER + (waiting < peer->limit ? waiting : peer->limit));
    buffer_add(peer->out, header, FRAME_HEADER);
    buffer_add(peer->out, buffer_bytes(&stream->halves[from].data).data, length);
    release_data(peer->h2, stream, from, length);
    return peer->out->length < peer->limit ? 0 : NGHTTP2_ERR_PAUSE;
}

static void respond(struct h2_relay *h2, struct stream *stream, const struct h2_headers *head)
{
    struct half *response = &stream->halves[H2_RELAY_SERVER];
    AUTO_FREE nghttp2_nv *list = h2_headers_list(head);
    const nghttp2_data_provider body = {{.ptr = stream}, next_data_length};
    response->has_head = true;
    const int32_t id = stream->halves[H2_RELAY_CLIENT].id;
    if (!id)
        return;
    const bool is_empty = response->ended && response->data.length == 0;
    if (nghttp2.submit_response(h2->peers[H2_RELAY_CLIENT].session, id, list, head->count,
                                is_empty ? NULL : &body) < 0)
        reset(h2, stream, H2_RELAY_CLIENT, NGHTTP2_INTERNAL_ERROR);
}

static void forward_request(struct h2_relay *h2, struct stream *stream,
                            const struct h2_headers *head)
{
    struct half *request = &stream->halves[H2_RELAY_CLIENT];
    struct half *response = &stream->halves[H2_RELAY_SERVER];
    nghttp2_session *server = h2->peers[H2_RELAY_SERVER].session;
    const bool is_empty = request->ended && request->data.length == 0 && request->fields.count == 0;
    request->has_head = true;
    stream->head_size = 2 * head->packed.length + head->count * sizeof(nghttp2_nv);
    AUTO_FREE nghttp2_nv *list = h2_headers_list(head);
    const nghttp2_data_provider body = {{.ptr = stream}, next_data_length};
    int32_t id = -1;
    if (server)
        id = nghttp2.submit_request(server, NULL, list, head->count, is_empty ? NULL : &body,
                                    stream);
    if (id > 0)
        response->id = id;
    else
        reset(h2, stream, H2_RELAY_CLIENT, NGHTTP2_REFUSED_STREAM);
}

/* Sends the server what the hook has allowed, or the client what the hook has answered. */
static void advance_request(struct h2_relay *h2, struct stream *stream)
{
    struct half *request = &stream->halves[H2_RELAY_CLIENT];
    struct half *response = &stream->halves[H2_RELAY_SERVER];
    enum h2_relay_verdict verdict = H2_RELAY_FORWARD; /* which fails if there is no server */
    if (stream->state == STREAM_DISCARDING)
        verdict = H2_RELAY_ANSWER_AFTER_BODY;
    else if (h2->peers[H2_RELAY_SERVER].session)
        verdict = h2->hooks.admit(h2->hooks.context, &stream->request_state, &stream->held_head,
                                  buffer_bytes(&request->data), request->ended, &response->data);
    if (verdict == H2_RELAY_HOLD) {
        set_state(h2, stream, STREAM_HELD);
        return;
    }
    if (verdict != H2_RELAY_FORWARD)
        release_data(h2, stream, H2_RELAY_CLIENT, request->data.length);
    if (verdict == H2_RELAY_ANSWER_AFTER_BODY && !request->ended) {
        set_state(h2, stream, STREAM_DISCARDING);
        return;
    }
    set_state(h2, stream, STREAM_RELAYING);
    if (verdict == H2_RELAY_FORWARD) {
        forward_request(h2, stream, &stream->held_head);
    } else {
        response->ended = true;
        respond(h2, stream, &stream->held_head);
    }
    h2_headers_free(&stream->held_head);
}

static void begin_request(struct h2_relay *h2, struct stream *stream)
{
    struct half *request = &stream->halves[H2_RELAY_CLIENT];
    stream->held_head = request->fields;
    request->fields = (struct h2_headers){0};
    advance_request(h2, stream);
    if (stream->state != STREAM_HELD ||
        !reader_is(h2_headers_find(&stream->held_head, "expect"), "100-continue"))
        return;
    AUTO_H2_HEADERS struct h2_headers interim = {0};
    h2_headers_add_text(&interim, ":status", "100");
    AUTO_FREE nghttp2_nv *list = h2_headers_list(&interim);
    nghttp2.submit_headers(h2->peers[H2_RELAY_CLIENT].session, NGHTTP2_FLAG_NONE, request->id, NULL,
                           list, interim.count, NULL);
}

static void forward_response(struct h2_relay *h2, struct stream *stream,
                             const struct h2_headers *head)
{
    const struct reader text = h2_headers_find(head, ":status");
    uint64_t status = 0;
    text_to_number(text.data, text.length, 999, &status);
    if (status >= 200) {
        h2->hooks.respond(h2->hooks.context, stream->request_state, (unsigned)status);
        respond(h2, stream, head);
        return;
    }
    const int32_t id = stream->halves[H2_RELAY_CLIENT].id;
    if (!id)
        return;
    if (stream->interim_count++ >= MAX_INTERIM)
        return;
    AUTO_FREE nghttp2_nv *list = h2_headers_list(head);
    nghttp2.submit_headers(h2->peers[H2_RELAY_CLIENT].session, NGHTTP2_FLAG_NONE, id, NULL, list,
                           head->count, NULL);
}

static void resume_data(struct h2_relay *h2, const struct stream *stream, enum h2_relay_end to)
{
    if (stream->halves[to].id)
        nghttp2.session_resume_data(h2->peers[to].session, stream->halves[to].id);
}

static void send_goaway(struct h2_relay *h2)
{
    nghttp2_session *client = h2->peers[H2_RELAY_CLIENT].session;
    nghttp2.submit_goaway(client, NGHTTP2_FLAG_NONE,
                          nghttp2.session_get_last_proc_stream_id(client), NGHTTP2_NO_ERROR, NULL,
                          0);
}

static int on_begin_headers(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    const struct peer *peer = context;
    if (peer->end != H2_RELAY_CLIENT || frame->hd.type != NGHTTP2_HEADERS ||
        frame->headers.cat != NGHTTP2_HCAT_REQUEST)
        return 0;
    struct stream *stream = memory_zeroed(sizeof *stream);
    stream->halves[H2_RELAY_CLIENT].id = frame->hd.stream_id;
    LIST_INSERT_HEAD(&peer->h2->streams, stream, link);
    return nghttp2.session_set_stream_user_data(session, frame->hd.stream_id, stream);
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_length, const uint8_t *value, size_t value_length, uint8_t flags,
                     void *context)
{
    const struct peer *peer = context;
    struct stream *stream = nghttp2.session_get_stream_user_data(session, frame->hd.stream_id);
    if (!stream || frame->hd.type != NGHTTP2_HEADERS)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    struct h2_headers *fields = &stream->halves[peer->end].fields;
    if (fields->packed.length + name_length + value_length > HTTP_MAX_HEAD)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    const struct h2_header field = {{(const char *)name, name_length},
                                    {(const char *)value, value_length},
                                    flags & NGHTTP2_NV_FLAG_NO_INDEX};
    const struct h2_relay_hooks *hooks = &peer->h2->hooks;
    if (peer->end == H2_RELAY_CLIENT && frame->headers.cat != NGHTTP2_HCAT_REQUEST &&
        hooks->admit_trailer) {
        if (!hooks->admit_trailer(hooks->context, field.name, field.value))
            return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    }
    h2_headers_add(fields, field);
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *bytes,
                   size_t length, void *context)
{
    (void)flags;
    const struct peer *peer = context;
    struct stream *stream = nghttp2.session_get_stream_user_data(session, id);
    if (!stream || (!stream->halves[opposite(peer->end)].id && stream->state != STREAM_HELD))
        return nghttp2.session_consume_connection(session, length);
    const struct h2_relay_hooks *hooks = &peer->h2->hooks;
    if (peer->end == H2_RELAY_SERVER)
        hooks->watch(hooks->context, stream->request_state,
                     (struct reader){(const char *)bytes, length});
    buffer_add(&stream->halves[peer->end].data, bytes, length);
    resume_data(peer->h2, stream, opposite(peer->end));
    return 0;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    const struct peer *peer = context;
    struct stream *stream = nghttp2.session_get_stream_user_data(session, frame->hd.stream_id);
    if (frame->hd.type == NGHTTP2_GOAWAY && peer->end == H2_RELAY_SERVER)
        send_goaway(peer->h2);
    if (!stream || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
        return 0;
    struct half *half = &stream->halves[peer->end];
    half->ended |= frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
    const bool is_head =
        peer->end == H2_RELAY_CLIENT ? frame->headers.cat == NGHTTP2_HCAT_REQUEST : !half->has_head;
    if (frame->hd.type == NGHTTP2_HEADERS && is_head && peer->end == H2_RELAY_CLIENT) {
        begin_request(peer->h2, stream);
    } else if (frame->hd.type == NGHTTP2_HEADERS && is_head) {
        AUTO_H2_HEADERS struct h2_headers head = half->fields;
        half->fields = (struct h2_headers){0};
        forward_response(peer->h2, stream, &head);
    } else if (stream->state != STREAM_RELAYING) {
        advance_request(peer->h2, stream);
        update_window(peer->h2, stream, peer->end);
    } else if (half->ended) {
        resume_data(peer->h2, stream, opposite(peer->end));
    } else {
        /* Padding and dropped data use up the window too. */
        update_window(peer->h2, stream, peer->end);
    }
    return 0;
}

/* Once the response is sent and the server's stream is gone, stop the rest of the request. */
static int on_frame_sent(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    const struct peer *peer = context;
    const struct stream *stream =
        nghttp2.session_get_stream_user_data(session, frame->hd.stream_id);
    if (stream && peer->end == H2_RELAY_CLIENT &&
        (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) &&
        (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) && !stream->halves[H2_RELAY_SERVER].id &&
        !stream->halves[H2_RELAY_CLIENT].ended && stream->halves[H2_RELAY_CLIENT].has_head)
        reset(peer->h2, stream, H2_RELAY_CLIENT, NGHTTP2_NO_ERROR);
    return 0;
}

/* When a head cannot be sent, libnghttp2 closes the stream itself only for a request. */
static int on_frame_unsent(nghttp2_session *session, const nghttp2_frame *frame, int cause,
                           void *context)
{
    (void)context;
    if (frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat != NGHTTP2_HCAT_REQUEST &&
        cause == NGHTTP2_ERR_FRAME_SIZE_ERROR)
        nghttp2.submit_rst_stream(session, NGHTTP2_FLAG_NONE, frame->hd.stream_id,
                                  NGHTTP2_INTERNAL_ERROR);
    return 0;
}

static int on_close(nghttp2_session *session, int32_t id, uint32_t code, void *context)
{
    const struct peer *peer = context;
    struct stream *stream = nghttp2.session_get_stream_user_data(session, id);
    if (stream)
        close_half(peer->h2, stream, peer->end, code);
    return 0;
}

/* Ends the process on an error from a call that fails only when memory runs out. */
static void require_memory(int result)
{
    if (result < 0)
        memory_checked(NULL);
}

static void open_session(struct peer *peer, const nghttp2_session_callbacks *callbacks,
                         const nghttp2_option *options)
{
    const bool to_client = peer->end == H2_RELAY_CLIENT;
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, H2_RELAY_MIN_WINDOW},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, HTTP_MAX_HEAD},
        {to_client ? NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS : NGHTTP2_SETTINGS_ENABLE_PUSH,
         to_client ? H2_RELAY_MAX_STREAMS : 0},
    };
    if (to_client)
        require_memory(nghttp2.session_server_new2(&peer->session, callbacks, peer, options));
    else
        require_memory(nghttp2.session_client_new2(&peer->session, callbacks, peer, options));
    require_memory(
        nghttp2.submit_settings(peer->session, NGHTTP2_FLAG_NONE, settings, COUNT_OF(settings)));
    require_memory(nghttp2.session_set_local_window_size(peer->session, NGHTTP2_FLAG_NONE, 0,
                                                         H2_RELAY_CONNECTION_WINDOW));
}

struct h2_relay *h2_relay_new(struct h2_relay_hooks hooks, struct h2_relay_windows *windows)
{
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *options = NULL;
    nghttp2.session_callbacks_new(&callbacks);
    nghttp2.option_new(&options);
    nghttp2.session_callbacks_set_on_begin_headers_callback(memory_checked(callbacks),
                                                            on_begin_headers);
    nghttp2.session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2.session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2.session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2.session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
    nghttp2.session_callbacks_set_on_frame_not_send_callback(callbacks, on_frame_unsent);
    nghttp2.session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    nghttp2.session_callbacks_set_send_data_callback(callbacks, write_data);
    nghttp2.option_set_no_auto_window_update(memory_checked(options), 1);
    nghttp2.option_set_no_closed_streams(options, 1);
    nghttp2.option_set_max_send_header_block_length(options, MAX_SENT_HEAD);

    struct h2_relay *h2 = memory_zeroed(sizeof *h2);
    h2->hooks = hooks;
    h2->windows = windows;
    for (enum h2_relay_end end = H2_RELAY_CLIENT; end <= H2_RELAY_SERVER; end++) {
        h2->peers[end] = (struct peer){.h2 = h2, .end = end};
        open_session(&h2->peers[end], callbacks, options);
    }
    nghttp2.option_del(options);
    nghttp2.session_callbacks_del(callbacks);
    return h2;
}

/* Both queues count: by opening and cancelling streams, a peer fills the other peer's queue. */
static bool is_flooded(const struct h2_relay *h2)
{
    size_t count = 0;
    for (enum h2_relay_end end = H2_RELAY_CLIENT; end <= H2_RELAY_SERVER; end++) {
        if (h2->peers[end].session)
            count += nghttp2.session_get_outbound_queue_size(h2->peers[end].session);
    }
    return count > MAX_QUEUED_FRAMES;
}

bool h2_relay_receive(struct h2_relay *h2, enum h2_relay_end from, struct reader bytes)
{
    nghttp2_session *session = h2->peers[from].session;
    if (!session)
        return true;
    if (nghttp2.session_mem_recv(session, (const uint8_t *)bytes.data, bytes.length) < 0)
        return false;
    return !is_flooded(h2);
}

bool h2_relay_send(struct h2_relay *h2, enum h2_relay_end to, struct buffer *out, size_t limit)
{
    struct peer *peer = &h2->peers[to];
    peer->out = out;
    peer->limit = limit;
    while (peer->session && out->length < limit) {
        const uint8_t *bytes;
        const ssize_t length = nghttp2.session_mem_send(peer->session, &bytes);
        if (length <= 0)
            return length == 0;
        buffer_add(out, bytes, (size_t)length);
    }
    return true;
}

bool h2_relay_drop_server(struct h2_relay *h2)
{
    struct peer *server = &h2->peers[H2_RELAY_SERVER];
    if (!server->session)
        return false;
    nghttp2.session_del(server->session);
    server->session = NULL;
    for (struct stream *next = LIST_FIRST(&h2->streams); next;) {
        struct stream *stream = next;
        next = LIST_NEXT(stream, link);
        if (stream->halves[H2_RELAY_SERVER].id)
            close_half(h2, stream, H2_RELAY_SERVER, NGHTTP2_INTERNAL_ERROR);
    }
    h2_relay_retry_held(h2);
    send_goaway(h2);
    return true;
}

bool h2_relay_is_done(const struct h2_relay *h2, enum h2_relay_end end)
{
    nghttp2_session *session = h2->peers[end].session;
    return !session ||
           (!nghttp2.session_want_read(session) && !nghttp2.session_want_write(session));
}

bool h2_relay_is_holding(const struct h2_relay *h2)
{
    return h2->held_count > 0;
}

bool h2_relay_retry_held(struct h2_relay *h2)
{
    const size_t before = h2->held_count;
    struct stream *stream;
    LIST_FOREACH(stream, &h2->streams, link) {
        if (stream->state == STREAM_HELD)
            advance_request(h2, stream);
    }
    return h2->held_count < before;
}

bool h2_relay_has_streams(const struct h2_relay *h2)
{
    return !LIST_EMPTY(&h2->streams);
}

struct h2_relay_memory h2_relay_memory(const struct h2_relay *h2)
{
    struct h2_relay_memory memory = {0};
    const struct stream *stream;
    LIST_FOREACH(stream, &h2->streams, link) {
        size_t *data = stream->state == STREAM_RELAYING ? &memory.data : &memory.heads;
        memory.heads += stream->head_size + stream->held_head.packed.capacity;
        for (enum h2_relay_end end = H2_RELAY_CLIENT; end <= H2_RELAY_SERVER; end++) {
            memory.heads += stream->halves[end].fields.packed.capacity;
            *data += stream->halves[end].data.capacity;
        }
    }
    return memory;
}

size_t h2_relay_queued(const struct h2_relay *h2, enum h2_relay_end from)
{
    size_t count = 0;
    const struct stream *stream;
    LIST_FOREACH(stream, &h2->streams, link)
        count += queued_length(stream, from);
    return count;
}

void h2_relay_free(struct h2_relay *h2)
{
    if (!h2)
        return;
    for (enum h2_relay_end end = H2_RELAY_CLIENT; end <= H2_RELAY_SERVER; end++) {
        nghttp2.session_del(h2->peers[end].session);
        h2->peers[end].session = NULL;
    }
    for (struct stream *next = LIST_FIRST(&h2->streams); next;) {
        struct stream *stream = next;
        next = LIST_NEXT(stream, link);
        free_stream(h2, stream);
    }
    free(h2);
}
