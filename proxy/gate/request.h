/* Checks each request on an open egress: plain HTTP, and HTTP/1 and HTTP/2 inside TLS. */
#pragma once

#include "proxy/gate/content.h"
#include "proxy/gate/error_page.h"

enum { REQUEST_MAX_HOLD_MS = 30000 };

struct request {
    struct reader method;
    struct reader target;    /* the path, with any query */
    struct reader authority; /* from the target or :authority; `data` is NULL if there is none */
    struct reader host;      /* the Host field; `data` is NULL if there is none */
    bool needs_host;
    bool ambiguous; /* a server might act on another method or path than these */
    bool has_body;  /* or may have one */
    bool wants_upgrade;
    struct reader fields; /* in any form that `next_field` reads */
    bool (*next_field)(struct reader *fields, struct reader *name, struct reader *value);
    /* request_note_field fills in the rest. */
    struct reader content_type;
    struct reader content_encoding;
    unsigned content_type_count;
    unsigned content_encoding_count;
    bool expects_continue;
    bool accepts_json;
};

/* The state of an allowed or held request, kept until the request and its response have ended. */
struct pending_request;

/* Adds what one header field says to `request`, which then points into the field. */
void request_note_field(struct request *request, struct reader name, struct reader value);

/*
 * Checks a request, and logs that it is about to be sent. On a refusal, logs the refusal, fills
 * `page` and returns NULL. Some refusals apply to the whole egress too. If the rules need to see
 * the body, the request is held instead, and none of it may be sent yet.
 */
struct pending_request *request_admit(struct egress *egress, const struct request *request,
                                      struct error_page *page);

/* Tells whether the caller must check trailers, with foreign_key_in_trailer. */
bool request_refuses_foreign_keys(const struct egress *egress);

bool request_is_held(const struct pending_request *pending);

/*
 * Takes all that has arrived of a held request's body, and once that is enough, goes on as
 * request_admit does. Returns `pending`, which may still be held, or frees it and returns NULL.
 */
struct pending_request *request_read_body(struct egress *egress, struct pending_request *pending,
                                          struct reader body, enum content_extent extent,
                                          struct error_page *page);

/* Returns the time at which request_read_body stops waiting for some held request, or 0. */
int64_t request_hold_deadline(const struct egress *egress);

/* Returns the memory that the egress's requests keep of their bodies and responses. */
size_t request_content_memory(const struct egress *egress);

/* Tells whether a field is to be left out of a request that was held. */
bool request_drops_field(const struct pending_request *pending, struct reader name);

/* While this holds, request_watch must get the response's body before the client does. */
bool request_watches_response(const struct pending_request *pending);
void request_watch(struct egress *egress, struct pending_request *pending, struct reader bytes);

/* Appends a field's value with secrets injected and returns true, or else appends nothing. */
bool request_swap(const struct egress *egress, struct pending_request *pending, struct reader name,
                  struct reader value, struct buffer *out);

/* Writes the `request` record, unless already written. `status` is 0 if no response came. */
void request_log(struct egress *egress, struct pending_request *pending, unsigned status);

/* Logs the request unless already logged, and frees `pending`. */
void request_end(struct egress *egress, struct pending_request *pending);

/* Ends all remaining requests of an egress, such as one that became a WebSocket. */
void request_end_all(struct egress *egress);

/*
 * After a change of the rules, refuses an open egress if the rules no longer allow the egress or
 * one of its requests in progress. Returns whether the egress may continue.
 */
bool request_recheck_all(struct egress *egress);
