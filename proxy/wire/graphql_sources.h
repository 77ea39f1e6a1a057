/*
 * Finds the ids that belong to a repository in the response to a query, by GitHub's schema. The
 * command writes the query and chooses the response's keys, so only the query's field names count:
 * `repository(owner:, name:)` at the top, and then fields that cannot lead out of that repository.
 *
 * A source is the repository and the keys that lead to ids: "acme/app data.r.issues.nodes.id".
 */
#pragma once

#include "common/memory.h"
#include "proxy/wire/graphql_fields.h"

enum { GRAPHQL_MAX_ID = 128, GRAPHQL_MAX_SOURCES = 32, GRAPHQL_MAX_SOURCE = 512 };

typedef void graphql_id_visitor(const char *id, struct reader repository, void *context);

/* Tells whether the text is short, and has only characters that no notation escapes. */
bool graphql_is_plain_id(struct reader text);

/* Lists the sources in the scope's query. Whatever is in doubt is left out. */
void graphql_sources_find(struct graphql_scope *scope, struct strings *out);

/* Visits the ids at the sources. Fails if the response is not one whole JSON value. */
bool graphql_sources_read(const struct strings *sources, struct reader response,
                          graphql_id_visitor *visit, void *context);
