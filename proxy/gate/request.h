/* The one check of a request on an open passage: for plain HTTP, and for both versions inside TLS.
 */
#pragma once

#include "proxy/gate/denial.h"

struct request {
    struct reader method;
    struct reader target;    /* the path, with any query */
    struct reader authority; /* from the target or :authority; `data` is NULL if there is none */
    struct reader host;      /* the Host field, likewise */
    bool needs_host;
    bool misleading;
};

/* A request that may pass, until its record is written. */
struct request_note;

/* Tells whether a field by this name makes some servers use another method or path. */
bool request_is_override(struct reader field_name);

/* Returns NULL after logging a refusal and filling `denial`. That may refuse the passage too. */
struct request_note *request_admit(struct passage *passage, const struct request *request,
                                   struct denial *denial);

/* Appends a field's value with the secrets in it and returns true, or else appends nothing. */
bool request_swap(const struct passage *passage, struct request_note *note, struct reader name,
                  struct reader value, struct buffer *out);

/* Writes the record, and frees the note. `status` is 0 if no response came. */
void request_conclude(struct passage *passage, struct request_note *note, unsigned status);
