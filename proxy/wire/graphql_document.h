/* Parses a GraphQL document of queries, mutations and fragments into a tree. */
#pragma once

#include "common/reader.h"

enum { GRAPHQL_MAX_DEPTH = 64, GRAPHQL_MAX_NODES = 20000 };

enum graphql_node_kind {
    /* A definition's children are its selections. */
    GRAPHQL_QUERY,
    GRAPHQL_MUTATION,
    GRAPHQL_FRAGMENT,
    /* Selections */
    GRAPHQL_FIELD,
    GRAPHQL_SPREAD,
    GRAPHQL_INLINE_FRAGMENT,
    /* Values */
    GRAPHQL_NULL,
    GRAPHQL_BOOLEAN,
    GRAPHQL_STRING,
    GRAPHQL_NUMBER_OR_ENUM,
    GRAPHQL_VARIABLE,
    GRAPHQL_LIST,
    GRAPHQL_OBJECT,
};

/* The readers point into the parsed text. */
struct graphql_node {
    enum graphql_node_kind kind;
    bool has_directives;
    /* A field's name in the response, or the argument, member or variable that a value is for. */
    struct reader key;
    /* The name of a field, fragment or variable, or a scalar without its outermost quotes. */
    struct reader text;
    struct graphql_node *arguments; /* or an operation's variables, each as its default or null */
    struct graphql_node *children;
    struct graphql_node *next;
    struct graphql_node *allocated_before;
};

struct graphql_document {
    struct graphql_node *definitions;
    struct graphql_node *last_allocated;
};

#define AUTO_GRAPHQL_DOCUMENT __attribute__((cleanup(graphql_document_free)))

/* Fails also for a subscription or a schema. `out` must be freed in either case. */
bool graphql_document_parse(struct reader text, struct graphql_document *out);

void graphql_document_free(struct graphql_document *document);
