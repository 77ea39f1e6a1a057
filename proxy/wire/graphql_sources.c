#include "proxy/wire/graphql_sources.h"

#include <ctype.h>

enum { MAX_REPOSITORY_PART = 100 };

/* What a field returns. An item is a pull request, an issue, or a part of one. */
enum type { TYPE_OTHER, TYPE_REPOSITORY, TYPE_ITEM, TYPE_CONNECTION, TYPE_EDGE, TYPE_ID };

static const struct {
    const char *name;
    enum type parent;
    enum type type;
} FIELDS[] = {
    {"id", TYPE_REPOSITORY, TYPE_ID},
    {"pullRequest", TYPE_REPOSITORY, TYPE_ITEM},
    {"issue", TYPE_REPOSITORY, TYPE_ITEM},
    {"issueOrPullRequest", TYPE_REPOSITORY, TYPE_ITEM},
    {"label", TYPE_REPOSITORY, TYPE_ITEM},
    {"milestone", TYPE_REPOSITORY, TYPE_ITEM},
    {"pullRequests", TYPE_REPOSITORY, TYPE_CONNECTION},
    {"issues", TYPE_REPOSITORY, TYPE_CONNECTION},
    {"labels", TYPE_REPOSITORY, TYPE_CONNECTION},
    {"milestones", TYPE_REPOSITORY, TYPE_CONNECTION},
    {"id", TYPE_ITEM, TYPE_ID},
    {"comments", TYPE_ITEM, TYPE_CONNECTION},
    {"reviews", TYPE_ITEM, TYPE_CONNECTION},
    {"reviewThreads", TYPE_ITEM, TYPE_CONNECTION},
    {"nodes", TYPE_CONNECTION, TYPE_ITEM},
    {"edges", TYPE_CONNECTION, TYPE_EDGE},
    {"node", TYPE_EDGE, TYPE_ITEM},
};

static bool is_word(struct reader text, size_t max_length, const char *punctuation)
{
    if (text.length == 0 || text.length > max_length)
        return false;
    for (uint8_t c; reader_u8(&text, &c);) {
        if (!isalnum(c) && !reader_contains(reader_of(punctuation), (char)c))
            return false;
    }
    return true;
}

bool graphql_is_plain_id(struct reader text)
{
    return is_word(text, GRAPHQL_MAX_ID, "_-=+/:.");
}

static enum type type_of(enum type parent, const struct graphql_node *field)
{
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++) {
        if (FIELDS[i].parent == parent && reader_equals(field->text, reader_of(FIELDS[i].name)))
            return FIELDS[i].type;
    }
    return TYPE_OTHER;
}

/* Returns the argument's value if it can be the name of an owner or a repository, or else "". */
static struct reader find_name(struct graphql_scope *scope, const struct graphql_node *field,
                               const char *key)
{
    const struct graphql_node *value =
        graphql_find_argument(scope, field->arguments, reader_of(key));
    struct reader name = {0};
    if (value && value->kind == GRAPHQL_STRING)
        name = value->text;
    if (value && value->kind == GRAPHQL_VARIABLE) {
        const json_t *given = graphql_json_member(scope->variables, value->text);
        name = (struct reader){json_string_value(given), json_string_length(given)};
    }
    return is_word(name, MAX_REPOSITORY_PART, "_-.") ? name : reader_of("");
}

/*
 * A server merges all the fields that have one key. This lists the subfields for `field`'s key, and
 * fails unless `field` is the first with that key and the others are sure to mean the same.
 */
static bool merge(struct graphql_scope *scope, const struct graphql_fields *siblings, size_t index,
                  enum type type, struct graphql_fields *out)
{
    const struct graphql_node *field = siblings->items[index];
    for (size_t i = 0; i < siblings->count; i++) {
        const struct graphql_node *other = siblings->items[i];
        if (!graphql_take_step(scope))
            return false;
        if (!reader_equals(other->key, field->key))
            continue;
        if (i < index || other->has_directives || !reader_equals(other->text, field->text))
            return false;
        if (i > index && type == TYPE_REPOSITORY)
            return false;
        if (!graphql_fields_collect(scope, other, out))
            return false;
    }
    return true;
}

static void add_sources(struct graphql_scope *scope, const struct graphql_fields *siblings,
                        size_t index, enum type type, const char *parent, struct strings *out)
{
    if (type == TYPE_OTHER || out->count == GRAPHQL_MAX_SOURCES)
        return;
    AUTO_GRAPHQL_FIELDS struct graphql_fields fields = {0};
    if (!merge(scope, siblings, index, type, &fields))
        return;
    const struct reader key = siblings->items[index]->key;
    AUTO_FREE char *source = memory_format("%s.%.*s", parent, (int)key.length, key.data);
    if (strlen(source) > GRAPHQL_MAX_SOURCE)
        return;
    if (type == TYPE_ID)
        memory_strings_add(out, source);
    for (size_t i = 0; i < fields.count; i++)
        add_sources(scope, &fields, i, type_of(type, fields.items[i]), source, out);
}

void graphql_sources_find(struct graphql_scope *scope, struct strings *out)
{
    AUTO_GRAPHQL_FIELDS struct graphql_fields fields = {0};
    if (!graphql_fields_collect(scope, scope->operation, &fields))
        return;
    for (size_t i = 0; i < fields.count; i++) {
        if (!reader_equals(fields.items[i]->text, reader_of("repository")))
            continue;
        const struct reader owner = find_name(scope, fields.items[i], "owner");
        const struct reader name = find_name(scope, fields.items[i], "name");
        if (owner.length == 0 || name.length == 0)
            continue;
        AUTO_FREE char *root = memory_format("%.*s/%.*s data", (int)owner.length, owner.data,
                                             (int)name.length, name.data);
        add_sources(scope, &fields, i, TYPE_REPOSITORY, root, out);
    }
}

struct visitor {
    struct reader repository;
    graphql_id_visitor *visit;
    void *context;
};

static void visit_ids(const json_t *object, struct reader keys, const struct visitor *visitor)
{
    const struct reader key = reader_item(&keys, '.');
    const json_t *value = graphql_json_member(object, key);
    if (keys.length == 0) {
        const char *id = json_string_value(value);
        if (id && graphql_is_plain_id(reader_of(id)))
            visitor->visit(id, visitor->repository, visitor->context);
        return;
    }
    if (json_is_object(value))
        visit_ids(value, keys, visitor);
    for (size_t i = 0; i < json_array_size(value); i++)
        visit_ids(json_array_get(value, i), keys, visitor);
}

bool graphql_sources_read(const struct strings *sources, struct reader response,
                          graphql_id_visitor *visit, void *context)
{
    json_auto_t *json =
        json_loadb(response.data, response.length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL);
    if (!json)
        return false;
    for (size_t i = 0; i < sources->count; i++) {
        struct reader keys = reader_of(sources->items[i]);
        const struct visitor visitor = {reader_item(&keys, ' '), visit, context};
        visit_ids(json, keys, &visitor);
    }
    return true;
}
