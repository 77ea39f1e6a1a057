/*
 * HTTP/2 between one client and one server, on buffers alone. Each of the client's streams is
 * judged by its head, and then paired with a stream to the server. A peer's window reopens only as
 * its data goes out at the other end, so memory is bounded.
 */
#pragma once

#include "proxy/inspect/h2_headers.h"

enum {
    BRIDGE_MAX_STREAMS = 256,
    BRIDGE_MIN_WINDOW = 128 * 1024, /* of a stream, and what each starts with */
    BRIDGE_MAX_WINDOW = 4 * 1024 * 1024,
    BRIDGE_SHARED_WINDOW = 16 * 1024 * 1024, /* what all bulk transfers divide among themselves */
    BRIDGE_CONNECTION_WINDOW = 16 * 1024 * 1024,
};

/* Shared by all bridges, so that many downloads at once each get a smaller window. */
struct bridge_windows {
    size_t bulk_count;
};

struct bridge_memory {
    size_t heads;
    size_t data;
};

enum bridge_end { BRIDGE_CLIENT, BRIDGE_SERVER };

struct bridge_judge {
    /*
     * To let a request pass, returns a note of its own, and may have changed `head`. To refuse it,
     * returns NULL, with the head of a response in `head` and any text in `body`.
     */
    void *(*admit)(void *context, struct fields *head, struct buffer *body);

    /* Called when the server's final response to an admitted request begins. */
    void (*respond)(void *context, void *note, unsigned status);
    /* Called once for each note, when its stream is gone. */
    void (*end)(void *context, void *note);

    void *context;
};

struct bridge;

struct bridge *bridge_new(struct bridge_judge judge, struct bridge_windows *windows);

/* Takes in all these bytes. Fails if that peer cannot be talked to any further. */
bool bridge_receive(struct bridge *bridge, enum bridge_end from, struct reader bytes);

/* Appends what is to be sent to a peer, until `out` has about `limit` bytes. Fails likewise. */
bool bridge_send(struct bridge *bridge, enum bridge_end to, struct buffer *out, size_t limit);

/* Gives up the server. Whole responses still go out, and other streams are reset. Returns whether
 * this is news. */
bool bridge_lose_server(struct bridge *bridge);

/* Tells whether nothing more will be said to a peer, or heard from it. */
bool bridge_is_done(const struct bridge *bridge, enum bridge_end end);

bool bridge_has_streams(const struct bridge *bridge);

struct bridge_memory bridge_memory(const struct bridge *bridge);

/* How many bytes of data from this peer wait to go out to the other. */
size_t bridge_queued(const struct bridge *bridge, enum bridge_end from);

void bridge_free(struct bridge *bridge);
