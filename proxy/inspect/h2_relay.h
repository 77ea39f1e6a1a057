/*
 * Relays HTTP/2 between one client and one server. It works on buffers and does no I/O. Each client
 * stream is checked by its request head, or held for its body, and then paired with a stream to the
 * server. A peer's flow-control window reopens only as its data is sent to the other peer, so
 * memory is bounded.
 */
#pragma once

#include "proxy/inspect/h2_headers.h"

enum {
    H2_RELAY_MAX_STREAMS = 256,
    H2_RELAY_MIN_WINDOW = 128 * 1024, /* a stream's initial and smallest window */
    H2_RELAY_MAX_WINDOW = 4 * 1024 * 1024,
    H2_RELAY_SHARED_WINDOW = 16 * 1024 * 1024, /* divided among all bulk transfers */
    H2_RELAY_CONNECTION_WINDOW = 16 * 1024 * 1024,
};

/* All relays share this count, so that many concurrent downloads each get a smaller window. */
struct h2_relay_windows {
    size_t bulk_count;
};

struct h2_relay_memory {
    size_t heads; /* and the bodies of held requests */
    size_t data;
};

enum h2_relay_end { H2_RELAY_CLIENT, H2_RELAY_SERVER };

enum h2_relay_verdict {
    H2_RELAY_FORWARD,
    H2_RELAY_HOLD, /* send nothing, and ask again when more of the body has arrived */
    H2_RELAY_ANSWER,
    H2_RELAY_ANSWER_AFTER_BODY,
};

struct h2_relay_hooks {
    /*
     * Decides on a request by its head and its body so far. To forward or hold the request, it sets
     * `request_state`, which is NULL at first, and may change `head`. To answer in the server's
     * place, it leaves NULL there, the head of a response in `head`, and any text in `answer`. It
     * must limit what it holds, and cannot hold a request that has ended.
     */
    enum h2_relay_verdict (*admit)(void *context, void **request_state, struct h2_headers *head,
                                   struct reader body, bool has_ended, struct buffer *answer);

    /* Returns false to reset the stream of a request that has this trailer. May be NULL. */
    bool (*admit_trailer)(void *context, struct reader name, struct reader value);

    /* Called when the server's final response to an admitted request begins. */
    void (*respond)(void *context, void *request_state, unsigned status);
    /* Called with each part of that response's body, before the client gets the part. */
    void (*watch)(void *context, void *request_state, struct reader bytes);
    /* Called once for each admitted or held request, when its stream is gone. */
    void (*end)(void *context, void *request_state);

    void *context;
};

struct h2_relay;

struct h2_relay *h2_relay_new(struct h2_relay_hooks hooks, struct h2_relay_windows *windows);

/* Consumes all of `bytes`. Fails if the session with that peer cannot continue. */
bool h2_relay_receive(struct h2_relay *h2, enum h2_relay_end from, struct reader bytes);

/* Appends the frames for a peer until `out` has about `limit` bytes. Fails on a fatal error. */
bool h2_relay_send(struct h2_relay *h2, enum h2_relay_end to, struct buffer *out, size_t limit);

/*
 * Ends the session with the server. Complete responses are still delivered, and other streams are
 * reset. Returns false if the server was dropped already.
 */
bool h2_relay_drop_server(struct h2_relay *h2);

/* Tells whether nothing more will be sent to a peer or received from that peer. */
bool h2_relay_is_done(const struct h2_relay *h2, enum h2_relay_end end);

bool h2_relay_is_holding(const struct h2_relay *h2);

/* Asks again about each held request. Returns whether any of them is no longer held. */
bool h2_relay_retry_held(struct h2_relay *h2);

bool h2_relay_has_streams(const struct h2_relay *h2);

struct h2_relay_memory h2_relay_memory(const struct h2_relay *h2);

/* Returns how many bytes of data from this peer wait to be sent to the other peer. */
size_t h2_relay_queued(const struct h2_relay *h2, enum h2_relay_end from);

void h2_relay_free(struct h2_relay *h2);
