/*
 * Remembers which repository each GraphQL id belongs to, for `repos=`. An id counts only at the
 * endpoint that gave it, since another path or host could answer with a stranger's text.
 */
#pragma once

#include "allowlist/host.h"
#include "allowlist/requests/operation.h"
#include "proxy/wire/graphql.h"

enum { NODE_IDS_PER_GENERATION = 4096, NODE_IDS_MAX_PATH = 128 };

struct json_t;

/* Both map "HOST:PORT/PATH ID" to OWNER/NAME. When `recent` is full, it replaces `older`. */
struct node_ids {
    struct json_t *recent;
    struct json_t *older;
};

struct graphql_endpoint {
    const struct destination *destination;
    struct reader path;
};

/* Learns the ids at the sources of a query. Fails if the response is not complete JSON. */
bool node_ids_learn(struct node_ids *ids, struct graphql_endpoint endpoint,
                    const struct strings *sources, struct reader response);

/* Fills in the `repositories` and `has_unknown_id` of a request's content. */
void node_ids_resolve(const struct node_ids *ids, struct graphql_endpoint endpoint,
                      const struct graphql_request *request, struct operation_content *out);
