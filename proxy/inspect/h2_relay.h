/*
 * HTTP/2 between one client and one server, on buffers alone. Each of the client's streams is
 * judged by its head, and then paired with a stream to the server. A peer's window reopens only as
 * its data goes out at the other end, so memory is bounded.
 */
#pragma once

#include "proxy/inspect/h2_headers.h"

enum {
    H2_RELAY_MAX_STREAMS = 256,
    H2_RELAY_MIN_WINDOW = 128 * 1024, /* of a stream, and what each starts with */
    H2_RELAY_MAX_WINDOW = 4 * 1024 * 1024,
    H2_RELAY_SHARED_WINDOW = 16 * 1024 * 1024, /* what all bulk transfers divide among themselves */
    H2_RELAY_CONNECTION_WINDOW = 16 * 1024 * 1024,
};

/* Shared by all bridges, so that many downloads at once each get a smaller window. */
struct h2_relay_windows {
    size_t bulk_count;
};

struct h2_relay_memory {
    size_t heads;
    size_t data;
};

enum h2_relay_end { H2_RELAY_CLIENT, H2_RELAY_SERVER };

struct h2_relay_hooks {
    /*
     * To let a request pass, returns a note of its own, and may have changed `head`. To refuse it,
     * returns NULL, with the head of a response in `head` and any text in `body`.
     */
    void *(*admit)(void *context, struct h2_headers *head, struct buffer *body);

    /* Called when the server's final response to an admitted request begins. */
    void (*respond)(void *context, void *request_state, unsigned status);
    /* Called once for each note, when its stream is gone. */
    void (*end)(void *context, void *request_state);

    void *context;
};

struct h2_relay;

struct h2_relay *h2_relay_new(struct h2_relay_hooks hooks, struct h2_relay_windows *windows);

/* Takes in all these bytes. Fails if that peer cannot be talked to any further. */
bool h2_relay_receive(struct h2_relay *h2, enum h2_relay_end from, struct reader bytes);

/* Appends what is to be sent to a peer, until `out` has about `limit` bytes. Fails likewise. */
bool h2_relay_send(struct h2_relay *h2, enum h2_relay_end to, struct buffer *out, size_t limit);

/* Gives up the server. Whole responses still go out, and other streams are reset. Returns whether
 * this is news. */
bool h2_relay_drop_server(struct h2_relay *h2);

/* Tells whether nothing more will be said to a peer, or heard from it. */
bool h2_relay_is_done(const struct h2_relay *h2, enum h2_relay_end end);

bool h2_relay_has_streams(const struct h2_relay *h2);

struct h2_relay_memory h2_relay_memory(const struct h2_relay *h2);

/* How many bytes of data from this peer wait to go out to the other. */
size_t h2_relay_queued(const struct h2_relay *h2, enum h2_relay_end from);

void h2_relay_free(struct h2_relay *h2);
