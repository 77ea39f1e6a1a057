#include "proxy/wire/graphql.h"

#include "proxy/wire/graphql_lexer.h"
#include "proxy/wire/graphql_sources.h"

/* A search for the ids in the arguments of one mutation. */
struct id_search {
    struct graphql_scope *scope;
    struct graphql_request *request;
    bool has_found;
    bool is_in_default;
};

/*
 * The exceptions are those of GitHub's schema. A repositoryNameWithOwner can take the place of an
 * id there, so it counts as one that is never known.
 */
static bool is_id_key(struct reader key)
{
    static const char *const ENDINGS[] = {"Id", "Ids", "ID", "IDs", "_id", "_ids"};
    static const char *const NAMES[] = {
        "id", "ids", "inReplyTo", "allowedActors", "reviewers", "repositoryNameWithOwner"};
    if (reader_is(key, "clientMutationId") || reader_is(key, "commitOID"))
        return false;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (reader_is(key, NAMES[i]))
            return true;
    }
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
        const struct reader ending = reader_of(ENDINGS[i]);
        if (key.length >= ending.length &&
            memcmp(key.data + key.length - ending.length, ending.data, ending.length) == 0)
            return true;
    }
    return false;
}

/* An id is compared as it is written, so one with an escape is not known. */
static void add_id(struct id_search *search, struct reader text)
{
    struct graphql_request *request = search->request;
    char id[GRAPHQL_MAX_ID + 1];
    search->has_found = true;
    if (request->ids.count == GRAPHQL_MAX_IDS || !graphql_is_plain_id(text)) {
        request->has_unknown_id = true;
        return;
    }
    reader_to_string(text, id, sizeof id);
    if (!memory_strings_have(&request->ids, id))
        memory_strings_add(&request->ids, id);
}

static bool search_json(struct id_search *search, json_t *value, bool is_id, size_t depth)
{
    if (depth > GRAPHQL_MAX_DEPTH)
        return false;
    if (!graphql_take_step(search->scope))
        return false;
    if (is_id && json_is_string(value))
        add_id(search, (struct reader){json_string_value(value), json_string_length(value)});
    search->request->has_unknown_id |= is_id && json_is_number(value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!search_json(search, json_array_get(value, i), is_id, depth + 1))
            return false;
    }
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        const struct reader key = reader_of(json_object_iter_key(at));
        /* A key is measured at each use of its variable, so a long key counts as many steps. */
        search->scope->steps += key.length / GRAPHQL_MAX_NAME;
        if (!search_json(search, json_object_iter_value(at), is_id || is_id_key(key), depth + 1))
            return false;
    }
    return true;
}

static bool search_value(struct id_search *search, const struct graphql_node *value, bool is_id);

/* A default is always checked, but is the mutation's required id only if no value is given. */
static bool search_variable(struct id_search *search, struct reader name, bool is_id)
{
    struct graphql_scope *scope = search->scope;
    const struct graphql_node *declared =
        graphql_find_argument(scope, scope->operation->arguments, name);
    if (!declared || search->is_in_default)
        return false;
    struct id_search in_default = {scope, search->request, .is_in_default = true};
    if (!search_value(&in_default, declared, is_id))
        return false;
    json_t *given = graphql_json_member(scope->variables, name);
    if (given)
        return search_json(search, given, is_id, 0);
    search->has_found |= in_default.has_found;
    return true;
}

static bool search_list(struct id_search *search, const struct graphql_node *list, bool is_id)
{
    for (const struct graphql_node *value = list; value; value = value->next) {
        if (!search_value(search, value, is_id || is_id_key(value->key)))
            return false;
    }
    return true;
}

static bool search_value(struct id_search *search, const struct graphql_node *value, bool is_id)
{
    if (!graphql_take_step(search->scope))
        return false;
    if (value->kind == GRAPHQL_VARIABLE)
        return search_variable(search, value->text, is_id);
    if (is_id && value->kind == GRAPHQL_STRING)
        add_id(search, value->text);
    search->request->has_unknown_id |= is_id && value->kind == GRAPHQL_NUMBER_OR_ENUM;
    return search_list(search, value->children, is_id);
}

static bool add_mutation(struct graphql_scope *scope, const struct graphql_node *field,
                         struct graphql_request *out)
{
    char name[GRAPHQL_MAX_NAME + 1];
    if (!reader_to_string(field->text, name, sizeof name))
        return false;
    if (strcmp(name, "__typename") == 0)
        return true;
    if (!memory_strings_have(&out->mutations, name))
        memory_strings_add(&out->mutations, name);
    struct id_search search = {.scope = scope, .request = out};
    if (!search_list(&search, field->arguments, false))
        return false;
    out->has_unknown_id |= !search.has_found;
    return out->mutations.count <= GRAPHQL_MAX_MUTATIONS;
}

static bool add_mutations(struct graphql_scope *scope, struct graphql_request *out)
{
    AUTO_GRAPHQL_FIELDS struct graphql_fields fields = {0};
    if (!graphql_fields_collect(scope, scope->operation, &fields))
        return false;
    for (size_t i = 0; i < fields.count; i++) {
        if (!add_mutation(scope, fields.items[i], out))
            return false;
    }
    return true;
}

/* Any other key might name a stored document, or be `query` to a server that ignores case. */
static bool has_only_known_keys(const json_t *envelope)
{
    const json_t *name = json_object_get(envelope, "operationName");
    const json_t *variables = json_object_get(envelope, "variables");
    size_t known = json_is_string(json_object_get(envelope, "query"));
    known += json_is_string(name) || json_is_null(name);
    known += json_is_object(variables) || json_is_null(variables);
    return json_object_size(envelope) == known;
}

static bool read_envelope(const json_t *envelope, bool is_alone, size_t *steps,
                          struct graphql_request *out)
{
    const json_t *query = json_object_get(envelope, "query");
    if (!query || !has_only_known_keys(envelope))
        return false;
    AUTO_GRAPHQL_DOCUMENT struct graphql_document document = {0};
    if (!graphql_document_parse(reader_of(json_string_value(query)), &document))
        return false;
    struct graphql_scope scope = {.document = &document,
                                  .variables = json_object_get(envelope, "variables"),
                                  .steps = *steps};
    size_t operations = 0;
    for (const struct graphql_node *node = document.definitions; node; node = node->next) {
        if (node->kind == GRAPHQL_FRAGMENT)
            continue;
        operations++;
        scope.operation = node;
        if (node->kind == GRAPHQL_QUERY)
            continue;
        if (!add_mutations(&scope, out))
            return false;
    }
    *steps = scope.steps;
    if (is_alone && operations == 1 && scope.operation->kind == GRAPHQL_QUERY)
        graphql_sources_find(&scope, &out->id_sources);
    return operations > 0;
}

static bool read_envelopes(const json_t *body, struct graphql_request *out)
{
    size_t steps = 0;
    if (!json_is_array(body))
        return read_envelope(body, true, &steps, out);
    for (size_t i = 0; i < json_array_size(body); i++) {
        if (!read_envelope(json_array_get(body, i), false, &steps, out))
            return false;
    }
    return json_array_size(body) > 0;
}

/* An empty object takes three bytes of a body, and over 200 in jansson's tree. */
static bool has_too_many_brackets(struct reader body)
{
    size_t count = 0;
    for (uint8_t c; reader_u8(&body, &c);)
        count += c == '{' || c == '[';
    return count > GRAPHQL_MAX_BRACKETS;
}

bool graphql_read_request(struct reader body, struct graphql_request *out)
{
    *out = (struct graphql_request){0};
    if (has_too_many_brackets(body))
        return false;
    /* jansson also refuses a NUL, invalid UTF-8 and text after the value. */
    json_auto_t *json = json_loadb(body.data, body.length, JSON_REJECT_DUPLICATES, NULL);
    if (read_envelopes(json, out))
        return true;
    graphql_free_request(out);
    return false;
}

void graphql_free_request(struct graphql_request *request)
{
    memory_strings_free(&request->mutations);
    memory_strings_free(&request->ids);
    memory_strings_free(&request->id_sources);
    *request = (struct graphql_request){0};
}
