/*
 * Splits a GraphQL document into tokens. Servers must agree with us on where each string and
 * comment ends, so a few rare forms that the specification allows are invalid here.
 */
#pragma once

#include "common/reader.h"

enum { GRAPHQL_MAX_NAME = 128 };

enum graphql_token_kind {
    GRAPHQL_TOKEN_INVALID,
    GRAPHQL_TOKEN_END,
    GRAPHQL_TOKEN_PUNCTUATOR,
    GRAPHQL_TOKEN_NAME,
    GRAPHQL_TOKEN_NUMBER,
    GRAPHQL_TOKEN_STRING,
};

struct graphql_token {
    enum graphql_token_kind kind;
    struct reader text; /* as it is written: a string keeps its quotes and escapes */
};

/* Takes the next token, and the white space, commas and comments before it. */
struct graphql_token graphql_lexer_next(struct reader *text);
