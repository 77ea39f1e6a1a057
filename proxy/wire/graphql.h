/*
 * Finds what a GraphQL request can change. There is no schema, so everything that a server might
 * run counts: each operation of each request in a batch, and each field whatever its directives.
 *
 *   graphql_lexer, graphql_document  the syntax
 *   graphql_fields                   expands fragments
 *   graphql_sources                  finds the ids of a repository in the response to a query
 */
#pragma once

#include "common/memory.h"
#include "common/reader.h"

enum { GRAPHQL_MAX_MUTATIONS = 32, GRAPHQL_MAX_IDS = 256, GRAPHQL_MAX_BRACKETS = 50000 };

struct graphql_request {
    struct strings mutations;  /* the names of the fields at the top of every mutation, once each */
    struct strings ids;        /* in the arguments of those fields, once each */
    bool has_unknown_id;       /* a mutation has no id, or has one that `ids` cannot hold */
    struct strings id_sources; /* for a lone query: see graphql_sources.h */
};

#define AUTO_GRAPHQL_REQUEST __attribute__((cleanup(graphql_free_request)))

/* Reads a whole JSON body. Fails, and leaves `out` empty, if the body cannot be checked. */
bool graphql_read_request(struct reader body, struct graphql_request *out);

void graphql_free_request(struct graphql_request *request);
