#include "proxy/wire/graphql_document.h"

#include "common/memory.h"
#include "proxy/wire/graphql_lexer.h"

/* After an error the token stays invalid, which ends every loop and fails the parse. */
struct parser {
    struct reader rest;
    struct graphql_token token;
    struct graphql_document *document;
    size_t node_count;
    size_t depth;
};

typedef struct graphql_node *item_parser(struct parser *parser);

static void fail(struct parser *parser)
{
    parser->token = (struct graphql_token){.kind = GRAPHQL_TOKEN_INVALID};
}

static bool has_failed(const struct parser *parser)
{
    return parser->token.kind == GRAPHQL_TOKEN_INVALID;
}

static struct reader take(struct parser *parser)
{
    const struct reader text = parser->token.text;
    if (!has_failed(parser))
        parser->token = graphql_lexer_next(&parser->rest);
    return text;
}

static bool is_at(const struct parser *parser, const char *text)
{
    return !has_failed(parser) && reader_equals(parser->token.text, reader_of(text));
}

static bool skip(struct parser *parser, const char *text)
{
    if (!is_at(parser, text))
        return false;
    take(parser);
    return true;
}

static void expect(struct parser *parser, const char *text)
{
    if (!skip(parser, text))
        fail(parser);
}

static struct reader take_name(struct parser *parser)
{
    if (parser->token.kind != GRAPHQL_TOKEN_NAME)
        fail(parser);
    return take(parser);
}

static struct graphql_node *new_node(struct parser *parser, enum graphql_node_kind kind)
{
    struct graphql_node *node = memory_zeroed(sizeof *node);
    node->kind = kind;
    node->allocated_before = parser->document->last_allocated;
    parser->document->last_allocated = node;
    if (++parser->node_count > GRAPHQL_MAX_NODES)
        fail(parser);
    return node;
}

/* Parses one item or more, and then `closer`. All recursion passes through here. */
static struct graphql_node *parse_items(struct parser *parser, item_parser *parse_item,
                                        const char *closer)
{
    struct graphql_node *first = NULL;
    if (++parser->depth > GRAPHQL_MAX_DEPTH)
        fail(parser);
    for (struct graphql_node **end = &first; !has_failed(parser); end = &(*end)->next) {
        *end = parse_item(parser);
        if (skip(parser, closer))
            break;
    }
    parser->depth--;
    return first;
}

static item_parser parse_argument;

static struct graphql_node *parse_value(struct parser *parser)
{
    struct graphql_node *value = new_node(parser, GRAPHQL_NUMBER_OR_ENUM);
    if (skip(parser, "$")) {
        value->kind = GRAPHQL_VARIABLE;
        value->text = take_name(parser);
    } else if (skip(parser, "[")) {
        value->kind = GRAPHQL_LIST;
        if (!skip(parser, "]"))
            value->children = parse_items(parser, parse_value, "]");
    } else if (skip(parser, "{")) {
        value->kind = GRAPHQL_OBJECT;
        if (!skip(parser, "}"))
            value->children = parse_items(parser, parse_argument, "}");
    } else if (skip(parser, "null")) {
        value->kind = GRAPHQL_NULL;
    } else if (is_at(parser, "true") || is_at(parser, "false")) {
        value->kind = GRAPHQL_BOOLEAN;
        value->text = take(parser);
    } else if (parser->token.kind == GRAPHQL_TOKEN_STRING) {
        const struct reader quoted = take(parser);
        value->kind = GRAPHQL_STRING;
        value->text = (struct reader){quoted.data + 1, quoted.length - 2};
    } else if (parser->token.kind == GRAPHQL_TOKEN_NUMBER) {
        value->text = take(parser);
    } else {
        value->text = take_name(parser);
    }
    return value;
}

static struct graphql_node *parse_argument(struct parser *parser)
{
    const struct reader key = take_name(parser);
    expect(parser, ":");
    struct graphql_node *value = parse_value(parser);
    value->key = key;
    return value;
}

static void parse_directives(struct parser *parser, struct graphql_node *node)
{
    while (skip(parser, "@")) {
        node->has_directives = true;
        take_name(parser);
        if (skip(parser, "("))
            parse_items(parser, parse_argument, ")");
    }
}

static void skip_type(struct parser *parser)
{
    size_t lists = 0;
    while (skip(parser, "["))
        lists++;
    take_name(parser);
    skip(parser, "!");
    for (; lists > 0; lists--) {
        expect(parser, "]");
        skip(parser, "!");
    }
}

static struct graphql_node *parse_variable(struct parser *parser)
{
    expect(parser, "$");
    const struct reader key = take_name(parser);
    expect(parser, ":");
    skip_type(parser);
    struct graphql_node *value;
    if (skip(parser, "="))
        value = parse_value(parser);
    else
        value = new_node(parser, GRAPHQL_NULL);
    value->key = key;
    parse_directives(parser, value);
    return value;
}

static item_parser parse_selection;

static struct graphql_node *parse_field(struct parser *parser)
{
    struct graphql_node *field = new_node(parser, GRAPHQL_FIELD);
    field->key = take_name(parser);
    field->text = field->key;
    if (skip(parser, ":"))
        field->text = take_name(parser);
    if (skip(parser, "("))
        field->arguments = parse_items(parser, parse_argument, ")");
    parse_directives(parser, field);
    if (skip(parser, "{"))
        field->children = parse_items(parser, parse_selection, "}");
    return field;
}

static void parse_body(struct parser *parser, struct graphql_node *node)
{
    parse_directives(parser, node);
    expect(parser, "{");
    node->children = parse_items(parser, parse_selection, "}");
}

static struct graphql_node *parse_selection(struct parser *parser)
{
    if (!skip(parser, "..."))
        return parse_field(parser);
    struct graphql_node *fragment = new_node(parser, GRAPHQL_INLINE_FRAGMENT);
    if (skip(parser, "on")) {
        take_name(parser);
    } else if (parser->token.kind == GRAPHQL_TOKEN_NAME) {
        fragment->kind = GRAPHQL_SPREAD;
        fragment->text = take(parser);
        parse_directives(parser, fragment);
        return fragment;
    }
    parse_body(parser, fragment);
    return fragment;
}

static struct graphql_node *parse_definition(struct parser *parser)
{
    struct graphql_node *definition = new_node(parser, GRAPHQL_QUERY);
    if (skip(parser, "fragment")) {
        definition->kind = GRAPHQL_FRAGMENT;
        if (is_at(parser, "on"))
            fail(parser);
        definition->text = take_name(parser);
        expect(parser, "on");
        take_name(parser);
    } else if (!is_at(parser, "{")) {
        if (skip(parser, "mutation"))
            definition->kind = GRAPHQL_MUTATION;
        else
            expect(parser, "query");
        if (parser->token.kind == GRAPHQL_TOKEN_NAME)
            take(parser);
        if (skip(parser, "("))
            definition->arguments = parse_items(parser, parse_variable, ")");
    }
    parse_body(parser, definition);
    return definition;
}

bool graphql_document_parse(struct reader text, struct graphql_document *out)
{
    *out = (struct graphql_document){0};
    struct parser parser = {.rest = text, .document = out};
    reader_skip(&parser.rest, "\ufeff");
    parser.token = graphql_lexer_next(&parser.rest);
    /* Only the token for the document's end has no text. */
    out->definitions = parse_items(&parser, parse_definition, "");
    return !has_failed(&parser);
}

void graphql_document_free(struct graphql_document *document)
{
    while (document->last_allocated) {
        struct graphql_node *node = document->last_allocated;
        document->last_allocated = node->allocated_before;
        free(node);
    }
    document->definitions = NULL;
}
