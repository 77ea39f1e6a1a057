/* Reads the start of a held request's body, with the parser for its kind of operation. */
#pragma once

#include "allowlist/requests/operation.h"
#include "proxy/gate/egress.h"
#include "proxy/wire/git_push.h"

/* The limit holds for the bytes received, and again for the bytes decompressed. */
enum { CONTENT_MAX_SIZE = 1024 * 1024 };

enum content_encoding { CONTENT_PLAIN, CONTENT_GZIP, CONTENT_UNKNOWN_ENCODING };

/* How much of a body has arrived. */
enum content_extent {
    CONTENT_PARTIAL,
    CONTENT_WHOLE,
    CONTENT_CUT_OFF, /* a part, and the request cannot be held any longer */
};

struct content {
    enum operation_kind kind;
    enum content_encoding encoding;
    struct reader path;
    bool is_token_request; /* see token_refresh.h */
    /* content_read_body fills in the rest. */
    struct operation_content parsed;
    struct git_push_features push;
    const char *problem; /* why `parsed` may be refused, as a static phrase, or NULL */
    size_t memory;       /* roughly what `parsed` takes */
    unsigned attempts;
    size_t attempted_length;
    struct strings id_sources; /* of a GraphQL query: see graphql_sources.h */
    bool refreshes_own_login;
    bool watches_response;
    struct buffer response; /* a copy of the body so far */
    unsigned response_attempts;
};

/*
 * Takes all of the body that has arrived. Returns true once `parsed` is final, which it always is
 * unless the extent is CONTENT_PARTIAL.
 */
bool content_read_body(struct egress *egress, struct content *content, struct reader body,
                       enum content_extent extent);

/* Sets `watches_response` for an allowed request, if there is anything to learn from the response.
 */
void content_choose_watch(const struct egress *egress, struct content *content);

/* Takes the next bytes of a watched response's body, before the client gets them. */
void content_watch(struct egress *egress, struct content *content, struct reader bytes);

void content_delete(struct content *content);
