/*
 * Serves `sbx-net` inside the sandbox; launcher/inside/protocol.h describes the channel.
 *
 * The supervisor never reads from a client or writes to it. It forks a responder for each, which
 * has a copy of the run's state as it is at that moment, and can change nothing.
 */
#pragma once

#include "launcher/confine/features.h"
#include "launcher/inside/protocol.h"

#include <event2/event.h>
#include <jansson.h>
#include <sys/types.h>

enum { INSIDE_SERVER_MAX_RESPONDERS = 4, INSIDE_SERVER_LINK_REPLY_SIZE = 512 };

struct approvals;
struct control_server;

/* One client's request, as its responder sees it. */
struct inside_request {
    enum inside_service service;
    int client;
    const struct approvals *approvals;
    const struct control_server *control_server;
    json_t *prepared; /* these two are set by `prepare`, for `respond` */
    int file;
    char argument[INSIDE_ARGUMENT_SIZE];
};

/* Both functions run in the responder. `respond` is not called for INSIDE_LINK. */
struct inside_answers {
    /* This runs before the responder is confined, and erases what it must not reveal. */
    void (*prepare)(void *context, struct inside_request *request);
    /* This sends the reply to `request->client`, and returns whether the reply is complete. */
    bool (*respond)(void *context, const struct inside_request *request);
    void *context;
    const struct sandbox_features *features;
};

struct inside_responder {
    struct inside_server *server;
    enum inside_service service;
    pid_t pid; /* 0 in a free slot */
    int channel;
    struct event *event;
};

struct inside_server {
    struct event_base *base;
    struct inside_answers answers;
    const struct approvals *approvals;
    const struct control_server *control_server;
    /*
     * This runs in the supervisor and must not wait. `url` is hostile, and holds only visible
     * ASCII. The client gets the text that is left in `reply`.
     */
    void (*on_link)(void *context, const char *url, char reply[INSIDE_SERVER_LINK_REPLY_SIZE]);
    void *link_context;
    struct inside_responder responders[INSIDE_SERVER_MAX_RESPONDERS];
};

/* Starts a responder for the client, if a slot is free. The caller closes `client`. */
void inside_server_add(struct inside_server *server, enum inside_service service, int client);

/* Kills the responders that are left. */
void inside_server_stop(struct inside_server *server);
