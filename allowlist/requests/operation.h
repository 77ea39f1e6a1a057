/*
 * What a request does, as far as `read-only`, `push=` and `mutations=` need to know. The head gives
 * the kind. For some kinds, a parser in proxy/wire then reads the body's start into a `content`.
 */
#pragma once

#include "common/memory.h"
#include "common/reader.h"

enum operation_kind {
    OPERATION_OTHER,      /* it may write */
    OPERATION_READ,       /* a GET or HEAD with no body, or a POST that is known only to read */
    OPERATION_LFS_UPLOAD, /* an object or its confirmation, sent to the repository's own server */
    /* The content decides about these three. */
    OPERATION_PUSH,
    OPERATION_LFS_BATCH,
    OPERATION_GRAPHQL,
};

struct operation_head {
    struct reader method;
    struct reader path;
    struct reader query;
    struct reader content_type; /* empty if there is none, or more than one */
    bool has_body;              /* or may have one, or asks for an upgrade such as WebSocket */
};

struct ref_update {
    char *name;
    bool is_deletion;
};

struct operation_content {
    bool is_invalid; /* it could not be read, or servers might read it differently */

    struct ref_update *refs; /* of a push; none for git's probe, which has nothing after its end */
    size_t ref_count;

    bool uploads; /* of an LFS batch */

    struct strings mutations;    /* the names of the fields at the top of every mutation */
    struct strings repositories; /* as OWNER/NAME: those that the mutations' ids belong to */
    bool has_unknown_id;         /* or a mutation has no id, so its repository is not known */
};

enum operation_kind operation_classify(const struct operation_head *head);

/* Returns the media type that a known request to this path has, or "". */
const char *operation_usual_media_type(struct reader path);

static inline bool operation_has_content(enum operation_kind kind)
{
    return kind >= OPERATION_PUSH;
}

/* Returns the repository of a push or an LFS request: the part of the path before git's own. */
struct reader operation_repository(enum operation_kind kind, struct reader path);

void operation_free_content(struct operation_content *content);
