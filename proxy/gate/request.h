/* The one check of a request on an open passage: for plain HTTP, and for both versions inside TLS.
 */
#pragma once

#include "proxy/gate/error_page.h"

struct request {
    struct reader method;
    struct reader target;    /* the path, with any query */
    struct reader authority; /* from the target or :authority; `data` is NULL if there is none */
    struct reader host;      /* the Host field, likewise */
    bool needs_host;
    bool misleading;
};

/* A request that may pass, until it and its response have ended. */
struct pending_request;

/* Tells whether a field by this name makes some servers use another method or path. */
bool request_is_override(struct reader field_name);

/*
 * Judges a request, and logs that it is about to be sent. Returns NULL after logging a refusal and
 * filling `denial`. That may refuse the passage too.
 */
struct pending_request *request_admit(struct egress *egress, const struct request *request,
                                      struct error_page *page);

/* Appends a field's value with the secrets in it and returns true, or else appends nothing. */
bool request_swap(const struct egress *egress, struct pending_request *pending, struct reader name,
                  struct reader value, struct buffer *out);

/* Writes the `request` record, unless that is done. `status` is 0 if no response came. */
void request_log(struct egress *egress, struct pending_request *pending, unsigned status);

/* Logs the request if that is still due, and frees the note. */
void request_end(struct egress *egress, struct pending_request *pending);

/* The same for all of a passage's requests, such as one that became a WebSocket. */
void request_end_all(struct egress *egress);

/*
 * After a change of the rules, refuses an open passage if they no longer allow it, or one of the
 * requests under way on it. Returns whether it may go on.
 */
bool request_recheck_all(struct egress *egress);
