/* Finds where an HTTP/1 body ends, and which of its bytes are framing. */
#pragma once

#include "common/reader.h"

#define BODY_MAX_LENGTH (UINT64_C(1) << 60)
#define BODY_UNBOUNDED UINT64_MAX

enum { BODY_MAX_LINE = 8 * 1024 };

enum body_state {
    BODY_ENDED,
    BODY_SIZED,
    BODY_UNTIL_CLOSE,
    BODY_CHUNK_SIZE,
    BODY_CHUNK_END,
    BODY_TRAILER,
};

struct body {
    enum body_state state;
    uint64_t length;
    /* If this is set, a trailer for which it is true is invalid, and sets `has_refused_trailer`. */
    bool (*refuses_trailer)(struct reader name, struct reader value);
    bool has_refused_trailer;
};

struct body body_of_length(uint64_t length);
struct body body_chunked(void);
struct body body_until_close(void);

/*
 * Steps over the next piece of a body that has not ended. `bytes` must start where the previous
 * piece ended. `span` gets the length of the new piece, which may reach far past `bytes`.
 */
enum parse_result body_next(struct body *body, struct reader bytes, uint64_t *span);

/*
 * Like body_next, for a caller that wants the content: takes some of `bytes`, of which `content`
 * is the part that is not framing. `left` counts what remains of the current piece, and starts at
 * 0.
 */
enum parse_result body_take(struct body *body, uint64_t *left, struct reader *bytes,
                            struct reader *content);
