#include "proxy/wire/graphql.h"
#include "common/buffer.h"
#include "proxy/gate/node_ids.h"
#include "proxy/wire/graphql_sources.h"
#include "tests/unit/support.h"

static const char INVALID[] = "invalid";

static void add_words(struct buffer *out, const struct strings *words)
{
    for (size_t i = 0; i < words->count; i++)
        buffer_format(out, "%s%s", i ? "," : "", words->items[i]);
}

/* In the tables, ' stands for the double quote. */
static bool read_query(const char *query, const char *variables, struct graphql_request *out)
{
    AUTO_FREE char *document = memory_replaced(query, "'", "\"");
    AUTO_FREE char *values = memory_replaced(variables ? variables : "null", "'", "\"");
    json_auto_t *envelope = json_pack("{ss so}", "query", document, "variables",
                                      json_loads(values, JSON_DECODE_ANY, NULL));
    cr_assert(envelope, "%s", query);
    AUTO_FREE char *body = json_dumps(envelope, 0);
    return graphql_read_request(reader_of(body), out);
}

static void expect_words(bool is_valid, const struct strings *words, const char *suffix,
                         const char *expected, const char *label)
{
    AUTO_BUFFER struct buffer text = {0};
    add_words(&text, words);
    buffer_format(&text, "%s", is_valid ? suffix : INVALID);
    buffer_add(&text, "", 1);
    expect_text(text.memory, expected, shown(reader_of(label)));
}

static void expect_mutations(const char *query, const char *expected)
{
    AUTO_GRAPHQL_REQUEST struct graphql_request request;
    const bool is_valid = read_query(query, NULL, &request);
    expect_words(is_valid, &request.mutations, "", expected, query);
}

TEST(graphql, an_envelope_has_only_the_known_keys)
{
    static const char *const ROWS[][2] = {
        {"{'query': '{a}', 'variables': null, 'operationName': null}", ""},
        {"{'query': 'query Q{a} mutation M{b}', 'operationName': 'Q'}", "b"},
        {"{'qu\\u0065ry': 'mut\\u0061tion{b}'}", "b"},
        {"[{'query': '{a}'}, {'query': 'mutation{b}'}, {'query': 'mutation{c b}'}]", "b,c"},
        {"{'query': '{a}', 'query': 'mutation{b}'}", INVALID},
        {"{'query': '{a}', 'Query': 'mutation{b}'}", INVALID},
        {"{'query': '{a}', 'variables': {'a': {'b': 1, 'b': 2}}}", INVALID},
        {"{'query': '{a}', 'variables': '{}'}", INVALID},
        {"{'query': '{a}', 'extensions': {'persistedQuery': {}}}", INVALID},
        {"{'query': '{a}', 'id': '1'}", INVALID},
        {"{'query': '{a}\\u0000mutation{b}'}", INVALID},
        {"{'query': '{a}'} {'query': 'mutation{b}'}", INVALID},
        {"{'query': ['{a}']}", INVALID},
        {"{'operationName': 'stored'}", INVALID},
        {"[[{'query': '{a}'}]]", INVALID},
        {"[{'query': 'mutation{b}'}, 1]", INVALID},
        {"[]", INVALID},
        {"", INVALID},
    };
    for (EACH(row, ROWS)) {
        AUTO_FREE char *body = memory_replaced((*row)[0], "'", "\"");
        AUTO_GRAPHQL_REQUEST struct graphql_request request;
        const bool is_valid = graphql_read_request(reader_of(body), &request);
        expect_words(is_valid, &request.mutations, "", (*row)[1], body);
    }
}

TEST(graphql, no_syntax_hides_a_mutation)
{
    static const char *const ROWS[][2] = {
        {"query mutation($a: [[B!]]! = [[1.5e-3]] @c) @d { mutation(a: {b: $a}) { c } }", ""},
        {"\ufeffmutation,{,a:b,c{d}__typename}", "b,c"},
        {"mutation { a @skip(if: true) ... @include(if: false) { b } ... on X { c } }", "a,b,c"},
        {"fragment F on M { a ...G } mutation { ...F } fragment G on M { b }", "a,b"},
        {"{ a(b: '} mutation { c') }", ""},
        {"{ a(b: '#\\\\') } mutation { c }", "c"},
        {"{ a(b: '\\') } mutation { c } #') }", ""},
        {"{ a(b: '''\n' # ''') } mutation { c(d: '') }", "c"},
        {"{ a } # '\r\nmutation { b } # é", "b"},
        {"{ a }\rmutation { b }", "b"},
        {"{ a } #\rmutation { b }", INVALID},
        {"{ a } #\u2028mutation { b }", INVALID},
        {"{ a } #\fmutation { b }", INVALID},
        {"{ a(b: ''' \\''' ''') }", INVALID},
        {"{ a(b: ['''c'''' ']) }", INVALID},
        {"{ a(b: '\n') }", INVALID},
        {"{ a(b: '\\x') }", INVALID},
        {"{ a(b: 1c: 2) }", INVALID},
        {"mutation { ...F } fragment F on M { a ...F }", INVALID},
        {"mutation { ...F } fragment F on M { a } fragment F on M { b }", INVALID},
        {"mutation { ...F }", INVALID},
        {"{ a } subscription { b }", INVALID},
        {"Mutation { a }", INVALID},
        {"type A { b: C }", INVALID},
        {"fragment F on M { a }", INVALID},
        {"{ a } }", INVALID},
        {"{ a", INVALID},
        {"{ }", INVALID},
        {"", INVALID},
    };
    for (EACH(row, ROWS))
        expect_mutations((*row)[0], (*row)[1]);
}

TEST(graphql, depth_size_and_expansion_are_limited)
{
    for (int is_over = 0; is_over <= 1; is_over++) {
        AUTO_BUFFER struct buffer deep = {0};
        buffer_format(&deep, "mutation { a(b: ");
        add_repeated(&deep, '[', is_over ? 10000 : 50);
        add_repeated(&deep, ']', is_over ? 10000 : 50);
        buffer_add(&deep, ")}", sizeof ")}");
        expect_mutations(deep.memory, is_over ? INVALID : "a");

        AUTO_BUFFER struct buffer brackets = {0};
        buffer_format(&brackets, "mutation { a } #");
        add_repeated(&brackets, '{', GRAPHQL_MAX_BRACKETS - 2 + is_over);
        buffer_add(&brackets, "", 1);
        expect_mutations(brackets.memory, is_over ? INVALID : "a");

        AUTO_BUFFER struct buffer wide = {0};
        buffer_format(&wide, "mutation {");
        for (int i = 1; i < GRAPHQL_MAX_NODES + is_over; i++)
            buffer_format(&wide, " a");
        buffer_add(&wide, "}", sizeof "}");
        expect_mutations(wide.memory, is_over ? INVALID : "a");

        AUTO_BUFFER struct buffer doubling = {0};
        buffer_format(&doubling, "fragment F0 on M { a }");
        for (int i = 0; i < 50; i++)
            buffer_format(&doubling, "fragment F%d on M { ...F%d ...F%d }", i + 1, i, i);
        buffer_format(&doubling, "mutation { ...F%d }%c", is_over ? 50 : 5, '\0');
        expect_mutations(doubling.memory, is_over ? INVALID : "a");
    }
}

static bool reads_with_key_of(int length)
{
    AUTO_BUFFER struct buffer query = {0};
    buffer_format(&query, "mutation($v: V) { a(b: [");
    for (int i = 0; i < 1000; i++)
        buffer_format(&query, "$v ");
    buffer_add(&query, "]) }", sizeof "]) }");
    AUTO_FREE char *variables = memory_format("{'v': {'%0*d': 1}}", length, 0);
    AUTO_GRAPHQL_REQUEST struct graphql_request request;
    return read_query(query.memory, variables, &request);
}

TEST(graphql, a_long_key_in_a_much_used_variable_exceeds_the_bound_on_work)
{
    cr_expect(reads_with_key_of(100));
    cr_expect(!reads_with_key_of(100000));
}

TEST(graphql, every_id_of_a_mutation_is_found)
{
    /* A final ? says that there is an unknown id. */
    static const char *const ROWS[][3] = {
        {"mutation { a(input: {subjectId: 'A', body: 'B', clientMutationId: 'C'}) }", NULL, "A"},
        {"mutation { a(id: 'A', b: [{labelIds: ['B', 'A']}], c_id: null) }", NULL, "A,B"},
        {"mutation($i: I) { a(input: $i) }", "{'i': {'aId': 'A', 'b': [{'ids': ['B']}]}}", "A,B"},
        {"mutation($x: S) { ...F } fragment F on M { a(b: {cIds: [$x]}) }", "{'x': 'A'}", "A"},
        {"mutation($i: I = {id: 'A'}) { a(input: $i) }", NULL, "A"},
        {"mutation($x: ID = 'A') { a(id: $x) }", "{'x': 'B'}", "A,B"},
        {"mutation($x: ID = 'A') { a(id: $x) }", "{'x': null}", "A?"},
        {"mutation M($x: ID = 'A') { ...F } mutation N($x: ID = 'B') { ...F }"
         "fragment F on M { a(id: $x) }",
         NULL, "A,B"},
        {"mutation { a(id: 'A') b: a(name: 'B') }", NULL, "A?"},
        {"mutation($id: ID) { a @b(id: 'A') { c(id: $id) } }", "{'id': 'A'}", "?"},
        {"mutation { a(id: 'A', bId: 7) }", NULL, "A?"},
        {"mutation($x: ID) { a(id: 'A', bId: $x) }", "{'x': 7}", "A?"},
        {"mutation { a(id: 'A', bId: '\\u0042') }", NULL, "A?"},
        {"mutation { a(id: 'A', bId: '''B''') }", NULL, "A?"},
        {"mutation { a(id: 'A', repositoryNameWithOwner: 'b/c') }", NULL, "A,b/c"},
        {"mutation { a(inReplyTo: 'A', commitOID: 'B') }", NULL, "A"},
        {"mutation { a(id: $x) }", "{'x': 'A'}", INVALID},
        {"mutation($x: ID = 'A', $x: ID = 'B') { a(id: $x) }", NULL, INVALID},
        {"mutation($x: ID = $x) { a(id: $x) }", NULL, INVALID},
        {"{ node(id: 'A') { id } }", NULL, ""},
    };
    for (EACH(row, ROWS)) {
        AUTO_GRAPHQL_REQUEST struct graphql_request request;
        const bool is_valid = read_query((*row)[0], (*row)[1], &request);
        expect_words(is_valid, &request.ids, request.has_unknown_id ? "?" : "", (*row)[2],
                     (*row)[0]);
    }
}

#define APP "repository(owner: 'acme', name: 'app')"
#define OTHER "repository(owner: 'other', name: 'x')"

TEST(graphql, only_fields_that_stay_in_a_repository_are_sources)
{
    static const char *const ROWS[][2] = {
        {"{ " APP " { id parent { id } } }", "acme/app data.repository.id"},
        {"query($o: S) { r: repository(owner: $o, name: 'b') { ...F } } fragment F on R { x: id }",
         "given/b data.r.x"},
        {"{ r: " APP " { issues { nodes { id } } issues { edges { node { id } } } } }",
         "acme/app data.r.issues.nodes.id,acme/app data.r.issues.edges.node.id"},
        {"{ a: " APP " { id } b: " OTHER " { id } }", "acme/app data.a.id,other/x data.b.id"},
        {"{ " APP " { id: description pullRequest: parent { id } } }", ""},
        {"{ " APP " { owner { id " OTHER " { id } } forks { nodes { id } } } }", ""},
        {"{ " APP " { pullRequest { id: body author { id } headRepository { id } } } }", ""},
        {"{ " APP " { issue { timelineItems { nodes { id } } } } }", ""},
        {"{ viewer { " APP " { id } } search { nodes { id } } }", ""},
        {"{ repository: node(owner: 'acme', name: 'app', id: 'A') { id } }", ""},
        {"{ " APP " @skip(if: true) { id } " OTHER " { id } }", ""},
        {"{ ... @skip(if: true) { " APP " { id } } " OTHER " { id } }", ""},
        {"{ " APP " { issue { ... on A { id } } issue { ... on B { id: body } } } }", ""},
        {"query A { " APP " { id } } query B { " OTHER " { id } }", ""},
        {"mutation { " APP " { id } }", ""},
        {"{ repository(owner: 'acme', owner: 'other', name: 'app') { id } }", ""},
        {"{ repository(owner: 'acme/app data', name: 'x') { id } }", ""},
    };
    for (EACH(row, ROWS)) {
        AUTO_GRAPHQL_REQUEST struct graphql_request request;
        const bool is_valid = read_query((*row)[0], "{'o': 'given'}", &request);
        expect_words(is_valid, &request.id_sources, "", (*row)[1], (*row)[0]);
    }
}

static void note_id(const char *id, struct reader repository, void *found)
{
    AUTO_FREE char *text = memory_format("%s %.*s", id, (int)repository.length, repository.data);
    memory_strings_add(found, text);
}

TEST(graphql, a_response_gives_ids_only_at_its_sources)
{
    AUTO_GRAPHQL_REQUEST struct graphql_request request;
    cr_assert(read_query("{ r: " APP " { id issues { nodes { id } } } }", NULL, &request));
    AUTO_FREE char *response = memory_replaced(
        "{'errors': [{'data': {'r': {'id': 'X'}}}], 'data': {'s': {'id': 'X'}, 'r': {'id': 'A',"
        "'parent': {'id': 'X'}, 'issues': {'nodes': [{'id': 'B'}, null, {'id': 'C'}]}}}}",
        "'", "\"");
    AUTO_STRINGS struct strings found = {0};
    const struct reader start = {response, strlen(response) - 1};
    cr_expect(!graphql_sources_read(&request.id_sources, start, note_id, &found));
    const bool is_whole =
        graphql_sources_read(&request.id_sources, reader_of(response), note_id, &found);
    expect_words(is_whole, &found, "", "A acme/app,B acme/app,C acme/app", response);
}

static bool is_known(const struct node_ids *ids, struct graphql_endpoint endpoint, int number)
{
    AUTO_FREE char *query = memory_format("mutation { a(id: '%d') }", number);
    AUTO_GRAPHQL_REQUEST struct graphql_request request;
    cr_assert(read_query(query, NULL, &request));
    struct operation_content content = {0};
    node_ids_resolve(ids, endpoint, &request, &content);
    const bool is_found = memory_strings_have(&content.repositories, "acme/app");
    cr_expect(is_found != content.has_unknown_id);
    operation_free_content(&content);
    return is_found;
}

TEST(graphql, the_latest_ids_are_kept_for_their_own_endpoint)
{
    const struct destination host = destination_of("good.test:443");
    const struct destination other = destination_of("bad.test:443");
    const struct graphql_endpoint endpoint = {&host, reader_of("/graphql")};
    AUTO_STRINGS struct strings sources = {0};
    memory_strings_add(&sources, "acme/app id");
    struct node_ids ids = {0};
    const int last = 2 * NODE_IDS_PER_GENERATION;
    for (int i = 0; i <= last; i++) {
        AUTO_FREE char *response = memory_format("{\"id\": \"%d\"}", i);
        node_ids_learn(&ids, endpoint, &sources, reader_of(response));
    }
    cr_expect(is_known(&ids, endpoint, last));
    cr_expect(is_known(&ids, endpoint, NODE_IDS_PER_GENERATION));
    cr_expect(!is_known(&ids, endpoint, NODE_IDS_PER_GENERATION - 1));
    cr_expect(!is_known(&ids, (struct graphql_endpoint){&other, endpoint.path}, last));
    cr_expect(!is_known(&ids, (struct graphql_endpoint){&host, reader_of("/a/graphql")}, last));
    json_decref(ids.recent);
    json_decref(ids.older);
}
