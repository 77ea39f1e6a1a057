/* GraphQL, as a body and as a bare document. No valid document can hide a mutation after it. */
#include "proxy/wire/graphql.h"
#include "proxy/wire/graphql_sources.h"
#include "tests/fuzz/fuzz.h"

static bool read_document(struct reader document, const char *suffix, struct graphql_request *out)
{
    *out = (struct graphql_request){0};
    json_auto_t *envelope =
        json_pack("{s:s%+ s:{s:s s:{s:[s]}}}", "query", document.length ? document.data : "",
                  document.length, suffix, "variables", "a", "A", "input", "ids", "B");
    if (!envelope)
        return false;
    AUTO_FREE char *body = json_dumps(envelope, 0);
    return graphql_read_request(reader_of(body), out);
}

static void check_id(const char *id, struct reader repository, void *context)
{
    (void)context;
    REQUIRE(graphql_is_plain_id(reader_of(id)) && reader_contains(repository, '/'));
}

static void check(const struct graphql_request *request)
{
    REQUIRE(request->mutations.count <= GRAPHQL_MAX_MUTATIONS);
    REQUIRE(request->id_sources.count <= GRAPHQL_MAX_SOURCES);
    REQUIRE(request->mutations.count == 0 || request->id_sources.count == 0);
    REQUIRE(request->mutations.count == 0 || request->ids.count > 0 || request->has_unknown_id);
    for (size_t i = 0; i < request->mutations.count; i++)
        REQUIRE(fuzz_is_harmless(reader_of(request->mutations.items[i])));
}

FUZZ(input)
{
    AUTO_GRAPHQL_REQUEST struct graphql_request body;
    graphql_read_request(input, &body);
    check(&body);

    AUTO_STRINGS struct strings sources = {0};
    memory_strings_add(&sources, "acme/app data.r.nodes.id");
    graphql_sources_read(&sources, input, check_id, NULL);

    AUTO_GRAPHQL_REQUEST struct graphql_request alone;
    if (!read_document(input, "", &alone))
        return;
    check(&alone);
    AUTO_GRAPHQL_REQUEST struct graphql_request extended;
    if (read_document(input, "\nmutation { last }", &extended))
        REQUIRE(memory_strings_have(&extended.mutations, "last") && extended.has_unknown_id);
}
