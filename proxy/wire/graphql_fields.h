/* Lists the fields of a selection set, with those of its fragments, in a bounded time. */
#pragma once

#include "proxy/wire/graphql_document.h"

#include <jansson.h>

/* Fragments and variables can be used many times, so the size of a request bounds nothing. */
enum { GRAPHQL_MAX_STEPS = 200000 };

/* One operation, and what its fragments and variables stand for. */
struct graphql_scope {
    const struct graphql_document *document;
    const struct graphql_node *operation;
    json_t *variables; /* NULL if there are none */
    size_t steps;      /* taken so far, for the whole body */
};

struct graphql_fields {
    const struct graphql_node **items;
    size_t count;
};

#define AUTO_GRAPHQL_FIELDS __attribute__((cleanup(graphql_fields_free)))

/* Counts a step, and fails if there have been too many. */
static inline bool graphql_take_step(struct graphql_scope *scope)
{
    return ++scope->steps <= GRAPHQL_MAX_STEPS;
}

/* Appends the fields of `parent`. Fails for a fragment that is missing, repeated or cyclic. */
bool graphql_fields_collect(struct graphql_scope *scope, const struct graphql_node *parent,
                            struct graphql_fields *out);

/* Returns the node with this key in a list of arguments, or NULL unless there is exactly one. */
const struct graphql_node *graphql_find_argument(struct graphql_scope *scope,
                                                 const struct graphql_node *list,
                                                 struct reader key);

/* Returns the member of a JSON object that has this GraphQL name, or NULL. */
json_t *graphql_json_member(const json_t *object, struct reader name);

void graphql_fields_free(struct graphql_fields *fields);
