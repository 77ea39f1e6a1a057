#include "proxy/gate/node_ids.h"

#include "proxy/wire/graphql_sources.h"

struct learner {
    struct node_ids *ids;
    struct graphql_endpoint endpoint;
};

static char *make_key(struct graphql_endpoint endpoint, const char *id)
{
    char host[DESTINATION_TEXT_SIZE];
    host_format_destination(endpoint.destination, host);
    return memory_format("%s%.*s %s", host, (int)endpoint.path.length, endpoint.path.data, id);
}

static void learn_id(const char *id, struct reader repository, void *context)
{
    const struct learner *learner = context;
    struct node_ids *ids = learner->ids;
    if (!ids->recent || json_object_size(ids->recent) == NODE_IDS_PER_GENERATION) {
        json_decref(ids->older);
        ids->older = ids->recent;
        ids->recent = memory_checked(json_object());
    }
    AUTO_FREE char *key = make_key(learner->endpoint, id);
    json_object_set_new(ids->recent, key, json_stringn(repository.data, repository.length));
}

bool node_ids_learn(struct node_ids *ids, struct graphql_endpoint endpoint,
                    const struct strings *sources, struct reader response)
{
    struct learner learner = {ids, endpoint};
    if (endpoint.path.length > NODE_IDS_MAX_PATH)
        return true;
    return graphql_sources_read(sources, response, learn_id, &learner);
}

void node_ids_resolve(const struct node_ids *ids, struct graphql_endpoint endpoint,
                      const struct graphql_request *request, struct operation_content *out)
{
    out->has_unknown_id = request->has_unknown_id;
    for (size_t i = 0; i < request->ids.count; i++) {
        AUTO_FREE char *key = make_key(endpoint, request->ids.items[i]);
        const char *repository = json_string_value(json_object_get(ids->recent, key));
        if (!repository)
            repository = json_string_value(json_object_get(ids->older, key));
        if (!repository)
            out->has_unknown_id = true;
        else if (!memory_strings_have(&out->repositories, repository))
            memory_strings_add(&out->repositories, repository);
    }
}
