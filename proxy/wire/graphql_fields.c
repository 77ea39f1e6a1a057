#include "proxy/wire/graphql_fields.h"

#include "common/memory.h"

static const struct graphql_node *find_fragment(struct graphql_scope *scope, struct reader name)
{
    const struct graphql_node *found = NULL;
    for (const struct graphql_node *node = scope->document->definitions; node; node = node->next) {
        if (!graphql_take_step(scope))
            return NULL;
        if (node->kind != GRAPHQL_FRAGMENT || !reader_equals(node->text, name))
            continue;
        if (found)
            return NULL;
        found = node;
    }
    return found;
}

static bool collect(struct graphql_scope *scope, const struct graphql_node *parent, size_t depth,
                    struct graphql_fields *out)
{
    if (!parent || depth > GRAPHQL_MAX_DEPTH)
        return false;
    for (const struct graphql_node *node = parent->children; node; node = node->next) {
        if (!graphql_take_step(scope))
            return false;
        if (node->kind == GRAPHQL_FIELD) {
            out->items = memory_grow(out->items, out->count, sizeof(const struct graphql_node *));
            out->items[out->count++] = node;
            continue;
        }
        const struct graphql_node *fragment = node;
        if (node->kind == GRAPHQL_SPREAD)
            fragment = find_fragment(scope, node->text);
        if (!collect(scope, fragment, depth + 1, out))
            return false;
    }
    return true;
}

bool graphql_fields_collect(struct graphql_scope *scope, const struct graphql_node *parent,
                            struct graphql_fields *out)
{
    return collect(scope, parent, 0, out);
}

const struct graphql_node *graphql_find_argument(struct graphql_scope *scope,
                                                 const struct graphql_node *list, struct reader key)
{
    const struct graphql_node *found = NULL;
    for (const struct graphql_node *node = list; node; node = node->next) {
        if (!graphql_take_step(scope))
            return NULL;
        if (!reader_equals(node->key, key))
            continue;
        if (found)
            return NULL;
        found = node;
    }
    return found;
}

/* json_object_getn() would spare the copy, but Ubuntu 22.04's jansson 2.13 lacks it. */
json_t *graphql_json_member(const json_t *object, struct reader name)
{
    AUTO_FREE char *key = memory_format("%.*s", (int)name.length, name.data);
    return json_object_get(object, key);
}

void graphql_fields_free(struct graphql_fields *fields)
{
    free(fields->items);
    *fields = (struct graphql_fields){0};
}
