#include "proxy/inspect/h2_relay.h"

#include "common/memory.h"
#include "common/text.h"
#include "proxy/inspect/nghttp2.h"
#include "proxy/wire/http.h"

#include <sys/param.h>

#include <sys/queue.h>

enum {
    FRAME_HEADER = 9,
    MAX_QUEUED_FRAMES = 8 * BRIDGE_MAX_STREAMS,
    MAX_SENT_HEAD = 8 * HTTP_MAX_HEAD,
    MAX_INTERIM = 16
};

/* A stream with one peer, and what that peer has sent on it. */
struct half {
    int32_t id;           /* 0 while there is no such stream */
    struct fields fields; /* a head that is being read, and later the trailers */
    struct buffer data;
    uint64_t passed; /* bytes of data */
    bool has_head;
    bool ended;
};

struct stream {
    LIST_ENTRY(stream) link;
    struct half halves[2];
    void *note;
    size_t head_size; /* the library and the note may each hold a copy while the stream lasts */
    unsigned interim_count;
};

struct peer {
    struct bridge *bridge;
    enum bridge_end end;
    nghttp2_session *session; /* NULL once the server is lost */
    struct buffer *out;       /* while sending */
    size_t limit;
};

struct bridge {
    struct bridge_judge judge;
    struct bridge_windows *windows;
    struct peer peers[2];
    LIST_HEAD(, stream) streams;
};

static enum bridge_end opposite(enum bridge_end end)
{
    return end == BRIDGE_CLIENT ? BRIDGE_SERVER : BRIDGE_CLIENT;
}

static void reset(struct bridge *bridge, const struct stream *stream, enum bridge_end end,
                  uint32_t code)
{
    if (stream->halves[end].id)
        nghttp2.submit_rst_stream(bridge->peers[end].session, NGHTTP2_FLAG_NONE,
                                  stream->halves[end].id, code);
}

static bool is_bulk(const struct half *half)
{
    return half->passed >= BRIDGE_MIN_WINDOW / 2;
}

static size_t window_of(const struct bridge *bridge, const struct half *half)
{
    if (!is_bulk(half))
        return BRIDGE_MIN_WINDOW;
    const size_t share = BRIDGE_SHARED_WINDOW / bridge->windows->bulk_count;
    return MAX(BRIDGE_MIN_WINDOW, MIN(share, BRIDGE_MAX_WINDOW));
}

/* Lets a peer send more on a stream, once half of what it may have in flight has gone out. */
static void update_window(const struct bridge *bridge, const struct stream *stream,
                          enum bridge_end from)
{
    const struct half *half = &stream->halves[from];
    nghttp2_session *session = bridge->peers[from].session;
    if (!session || !half->id || half->ended)
        return;
    const int32_t credit = nghttp2.session_get_stream_local_window_size(session, half->id);
    const size_t in_flight = (size_t)MAX(credit, 0) + half->data.length;
    const size_t window = window_of(bridge, half);
    if (in_flight <= window / 2)
        nghttp2.submit_window_update(session, NGHTTP2_FLAG_NONE, half->id,
                                     (int32_t)(window - in_flight));
}

/* Drops data that came from a peer, which may then send more. */
static void release(struct bridge *bridge, struct stream *stream, enum bridge_end from,
                    size_t count)
{
    struct half *half = &stream->halves[from];
    const bool is_ours = from == BRIDGE_SERVER && !stream->halves[BRIDGE_CLIENT].has_head;
    buffer_drop(&half->data, count);
    buffer_trim(&half->data);
    if (count == 0 || !bridge->peers[from].session || is_ours)
        return;
    bridge->windows->bulk_count -= is_bulk(half);
    half->passed += count;
    bridge->windows->bulk_count += is_bulk(half);
    nghttp2.session_consume_connection(bridge->peers[from].session, count);
    update_window(bridge, stream, from);
}

static void free_stream(struct bridge *bridge, struct stream *stream)
{
    if (stream->note)
        bridge->judge.end(bridge->judge.context, stream->note);
    for (enum bridge_end end = BRIDGE_CLIENT; end <= BRIDGE_SERVER; end++) {
        release(bridge, stream, end, stream->halves[end].data.length);
        bridge->windows->bulk_count -= is_bulk(&stream->halves[end]);
        fields_free(&stream->halves[end].fields);
    }
    LIST_REMOVE(stream, link);
    free(stream);
}

/* A whole response outlives the server's stream. Anything else that is cut is cut at both ends. */
static void close_half(struct bridge *bridge, struct stream *stream, enum bridge_end end,
                       uint32_t code)
{
    const enum bridge_end other = opposite(end);
    const bool whole =
        stream->halves[end].ended && (end == BRIDGE_SERVER || code == NGHTTP2_NO_ERROR);
    stream->halves[end].id = 0;
    release(bridge, stream, other, stream->halves[other].data.length);
    if (!stream->halves[other].id)
        free_stream(bridge, stream);
    else if (!whole || !stream->halves[BRIDGE_SERVER].ended)
        reset(bridge, stream, other, code == NGHTTP2_NO_ERROR ? NGHTTP2_CANCEL : code);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the library sets the signature */
static ssize_t measure_data(nghttp2_session *session, int32_t id, uint8_t *unused, size_t room,
                            uint32_t *flags, nghttp2_data_source *source, void *context)
{
    (void)unused;
    const struct peer *peer = context;
    const struct half *half = &((struct stream *)source->ptr)->halves[opposite(peer->end)];
    if (half->data.length == 0 && !half->ended)
        return NGHTTP2_ERR_DEFERRED;
    *flags |= NGHTTP2_DATA_FLAG_NO_COPY;
    if (half->data.length > room)
        return (ssize_t)room;
    if (half->ended)
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    if (half->ended && half->fields.count > 0) {
        AUTO_FREE nghttp2_nv *trailers = fields_list(&half->fields);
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
    const enum bridge_end from = opposite(peer->end);
    const size_t waiting = stream->halves[from].data.length;
    buffer_reserve(peer->out, FRAME_HEADER + (waiting < peer->limit ? waiting : peer->limit));
    buffer_add(peer->out, header, FRAME_HEADER);
    buffer_add(peer->out, buffer_bytes(&stream->halves[from].data).data, length);
    release(peer->bridge, stream, from, length);
    return peer->out->length < peer->limit ? 0 : NGHTTP2_ERR_PAUSE;
}

static void respond(struct bridge *bridge, struct stream *stream, const struct fields *head)
{
    struct half *response = &stream->halves[BRIDGE_SERVER];
    AUTO_FREE nghttp2_nv *list = fields_list(head);
    const nghttp2_data_provider body = {{.ptr = stream}, measure_data};
    response->has_head = true;
    if (stream->halves[BRIDGE_CLIENT].id &&
        nghttp2.submit_response(bridge->peers[BRIDGE_CLIENT].session,
                                stream->halves[BRIDGE_CLIENT].id, list, head->count,
                                response->ended && response->data.length == 0 ? NULL : &body) < 0)
        reset(bridge, stream, BRIDGE_CLIENT, NGHTTP2_INTERNAL_ERROR);
}

static void pass_request(struct bridge *bridge, struct stream *stream, struct fields *head)
{
    struct half *request = &stream->halves[BRIDGE_CLIENT];
    struct half *response = &stream->halves[BRIDGE_SERVER];
    nghttp2_session *server = bridge->peers[BRIDGE_SERVER].session;
    stream->note =
        server ? bridge->judge.admit(bridge->judge.context, head, &response->data) : NULL;
    if (server && !stream->note) {
        response->ended = true;
        respond(bridge, stream, head);
        return;
    }
    request->has_head = true;
    stream->head_size = 2 * head->packed.length + head->count * sizeof(nghttp2_nv);
    AUTO_FREE nghttp2_nv *list = fields_list(head);
    const nghttp2_data_provider body = {{.ptr = stream}, measure_data};
    const int32_t id = server ? nghttp2.submit_request(server, NULL, list, head->count,
                                                       request->ended ? NULL : &body, stream)
                              : -1;
    if (id > 0)
        response->id = id;
    else
        reset(bridge, stream, BRIDGE_CLIENT, NGHTTP2_REFUSED_STREAM);
}

static void pass_response(struct bridge *bridge, struct stream *stream, const struct fields *head)
{
    const struct reader text = fields_find(head, ":status");
    uint64_t status = 0;
    text_to_number(text.data, text.length, 999, &status);
    if (status >= 200) {
        bridge->judge.respond(bridge->judge.context, stream->note, (unsigned)status);
        respond(bridge, stream, head);
    } else if (stream->halves[BRIDGE_CLIENT].id && stream->interim_count++ < MAX_INTERIM) {
        AUTO_FREE nghttp2_nv *list = fields_list(head);
        nghttp2.submit_headers(bridge->peers[BRIDGE_CLIENT].session, NGHTTP2_FLAG_NONE,
                               stream->halves[BRIDGE_CLIENT].id, NULL, list, head->count, NULL);
    }
}

static void wake_sender(struct bridge *bridge, const struct stream *stream, enum bridge_end to)
{
    if (stream->halves[to].id)
        nghttp2.session_resume_data(bridge->peers[to].session, stream->halves[to].id);
}

static void say_goodbye(struct bridge *bridge)
{
    nghttp2_session *client = bridge->peers[BRIDGE_CLIENT].session;
    nghttp2.submit_goaway(client, NGHTTP2_FLAG_NONE,
                          nghttp2.session_get_last_proc_stream_id(client), NGHTTP2_NO_ERROR, NULL,
                          0);
}

static int on_begin_headers(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    const struct peer *peer = context;
    if (peer->end != BRIDGE_CLIENT || frame->hd.type != NGHTTP2_HEADERS ||
        frame->headers.cat != NGHTTP2_HCAT_REQUEST)
        return 0;
    struct stream *stream = memory_zeroed(sizeof *stream);
    stream->halves[BRIDGE_CLIENT].id = frame->hd.stream_id;
    LIST_INSERT_HEAD(&peer->bridge->streams, stream, link);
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
    struct fields *fields = &stream->halves[peer->end].fields;
    if (fields->packed.length + name_length + value_length > HTTP_MAX_HEAD)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    fields_add(fields, (struct field){{(const char *)name, name_length},
                                      {(const char *)value, value_length},
                                      flags & NGHTTP2_NV_FLAG_NO_INDEX});
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *bytes,
                   size_t length, void *context)
{
    (void)flags;
    const struct peer *peer = context;
    struct stream *stream = nghttp2.session_get_stream_user_data(session, id);
    if (!stream || !stream->halves[opposite(peer->end)].id)
        return nghttp2.session_consume_connection(session, length);
    buffer_add(&stream->halves[peer->end].data, bytes, length);
    wake_sender(peer->bridge, stream, opposite(peer->end));
    return 0;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    const struct peer *peer = context;
    struct stream *stream = nghttp2.session_get_stream_user_data(session, frame->hd.stream_id);
    if (frame->hd.type == NGHTTP2_GOAWAY && peer->end == BRIDGE_SERVER)
        say_goodbye(peer->bridge);
    if (!stream || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
        return 0;
    struct half *half = &stream->halves[peer->end];
    half->ended |= frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
    const bool is_head =
        peer->end == BRIDGE_CLIENT ? frame->headers.cat == NGHTTP2_HCAT_REQUEST : !half->has_head;
    if (frame->hd.type == NGHTTP2_HEADERS && is_head) {
        AUTO_FIELDS struct fields head = half->fields;
        half->fields = (struct fields){0};
        if (peer->end == BRIDGE_CLIENT)
            pass_request(peer->bridge, stream, &head);
        else
            pass_response(peer->bridge, stream, &head);
    } else if (half->ended) {
        wake_sender(peer->bridge, stream, opposite(peer->end));
    } else {
        update_window(peer->bridge, stream, peer->end); /* padding and dropped data use it up too */
    }
    return 0;
}

/* Once a response is out and the server is gone, the rest of the request would go nowhere. */
static int on_frame_sent(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    const struct peer *peer = context;
    const struct stream *stream =
        nghttp2.session_get_stream_user_data(session, frame->hd.stream_id);
    if (stream && peer->end == BRIDGE_CLIENT &&
        (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) &&
        (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) && !stream->halves[BRIDGE_SERVER].id &&
        !stream->halves[BRIDGE_CLIENT].ended && stream->halves[BRIDGE_CLIENT].has_head)
        reset(peer->bridge, stream, BRIDGE_CLIENT, NGHTTP2_NO_ERROR);
    return 0;
}

/* The library closes the stream itself only if this was a request. */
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
        close_half(peer->bridge, stream, peer->end, code);
    return 0;
}

static void open_session(struct peer *peer, const nghttp2_session_callbacks *callbacks,
                         const nghttp2_option *options)
{
    const bool to_client = peer->end == BRIDGE_CLIENT;
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, BRIDGE_MIN_WINDOW},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, HTTP_MAX_HEAD},
        {to_client ? NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS : NGHTTP2_SETTINGS_ENABLE_PUSH,
         to_client ? BRIDGE_MAX_STREAMS : 0},
    };
    if ((to_client ? nghttp2.session_server_new2
                   : nghttp2.session_client_new2)(&peer->session, callbacks, peer, options) < 0 ||
        nghttp2.submit_settings(peer->session, NGHTTP2_FLAG_NONE, settings, COUNT_OF(settings)) <
            0 ||
        nghttp2.session_set_local_window_size(peer->session, NGHTTP2_FLAG_NONE, 0,
                                              BRIDGE_CONNECTION_WINDOW) < 0)
        memory_checked(NULL);
}

struct bridge *bridge_new(struct bridge_judge judge, struct bridge_windows *windows)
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

    struct bridge *bridge = memory_zeroed(sizeof *bridge);
    bridge->judge = judge;
    bridge->windows = windows;
    for (enum bridge_end end = BRIDGE_CLIENT; end <= BRIDGE_SERVER; end++) {
        bridge->peers[end] = (struct peer){.bridge = bridge, .end = end};
        open_session(&bridge->peers[end], callbacks, options);
    }
    nghttp2.option_del(options);
    nghttp2.session_callbacks_del(callbacks);
    return bridge;
}

/* A peer can make frames pile up for the other as well, by opening and cancelling streams. */
static bool is_flooded(const struct bridge *bridge)
{
    size_t count = 0;
    for (enum bridge_end end = BRIDGE_CLIENT; end <= BRIDGE_SERVER; end++)
        count += bridge->peers[end].session
                     ? nghttp2.session_get_outbound_queue_size(bridge->peers[end].session)
                     : 0;
    return count > MAX_QUEUED_FRAMES;
}

bool bridge_receive(struct bridge *bridge, enum bridge_end from, struct reader bytes)
{
    nghttp2_session *session = bridge->peers[from].session;
    return !session ||
           (nghttp2.session_mem_recv(session, (const uint8_t *)bytes.data, bytes.length) >= 0 &&
            !is_flooded(bridge));
}

bool bridge_send(struct bridge *bridge, enum bridge_end to, struct buffer *out, size_t limit)
{
    struct peer *peer = &bridge->peers[to];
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

bool bridge_lose_server(struct bridge *bridge)
{
    struct peer *server = &bridge->peers[BRIDGE_SERVER];
    if (!server->session)
        return false;
    nghttp2.session_del(server->session);
    server->session = NULL;
    for (struct stream *next = LIST_FIRST(&bridge->streams); next;) {
        struct stream *stream = next;
        next = LIST_NEXT(stream, link);
        if (stream->halves[BRIDGE_SERVER].id)
            close_half(bridge, stream, BRIDGE_SERVER, NGHTTP2_INTERNAL_ERROR);
    }
    say_goodbye(bridge);
    return true;
}

bool bridge_is_done(const struct bridge *bridge, enum bridge_end end)
{
    nghttp2_session *session = bridge->peers[end].session;
    return !session ||
           (!nghttp2.session_want_read(session) && !nghttp2.session_want_write(session));
}

bool bridge_has_streams(const struct bridge *bridge)
{
    return !LIST_EMPTY(&bridge->streams);
}

struct bridge_memory bridge_memory(const struct bridge *bridge)
{
    struct bridge_memory memory = {0};
    const struct stream *stream;
    LIST_FOREACH(stream, &bridge->streams, link) {
        memory.heads += stream->head_size;
        for (enum bridge_end end = BRIDGE_CLIENT; end <= BRIDGE_SERVER; end++) {
            memory.heads += stream->halves[end].fields.packed.capacity;
            memory.data += stream->halves[end].data.capacity;
        }
    }
    return memory;
}

size_t bridge_queued(const struct bridge *bridge, enum bridge_end from)
{
    size_t count = 0;
    const struct stream *stream;
    LIST_FOREACH(stream, &bridge->streams, link)
        count += stream->halves[from].data.length;
    return count;
}

void bridge_free(struct bridge *bridge)
{
    if (!bridge)
        return;
    for (enum bridge_end end = BRIDGE_CLIENT; end <= BRIDGE_SERVER; end++) {
        nghttp2.session_del(bridge->peers[end].session);
        bridge->peers[end].session = NULL;
    }
    for (struct stream *next = LIST_FIRST(&bridge->streams); next;) {
        struct stream *stream = next;
        next = LIST_NEXT(stream, link);
        free_stream(bridge, stream);
    }
    free(bridge);
}
