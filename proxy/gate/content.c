#include "proxy/gate/content.h"

#include "proxy/gate/token_refresh.h"
#include "proxy/wire/gzip.h"
#include "proxy/wire/lfs.h"

#include <ctype.h>

enum { EAGER_ATTEMPTS = 16, MAX_RESPONSE_ATTEMPTS = 32, MEMORY_PER_NAME = 64 };

static enum parse_result read_push(struct content *content, struct reader body, bool is_whole)
{
    const enum parse_result result =
        git_push_parse(body, is_whole, &content->parsed, &content->push);
    if (result != PARSE_DONE) {
        content->push.wants_report = false; /* a report must name every ref */
        return result;
    }
    if (!content->push.acts_beyond_refs)
        return PARSE_DONE;
    content->problem = "a push option would merge a branch, or change the repository's settings";
    return PARSE_INVALID;
}

static bool read_graphql(const struct egress *egress, struct content *content, struct reader body)
{
    AUTO_GRAPHQL_REQUEST struct graphql_request request;
    if (!graphql_read_request(body, &request)) {
        content->problem = "it is not a GraphQL query or mutation that every server reads alike, "
                           "in JSON with only the keys query, variables and operationName";
        return false;
    }
    memory_strings_add_all(&content->parsed.mutations, &request.mutations);
    const struct graphql_endpoint endpoint = {&egress->destination, content->path};
    node_ids_resolve(&egress->gate->node_ids, endpoint, &request, &content->parsed);
    const struct match_target target = egress_match_target(egress);
    if (!match_needs_ids(&target))
        return true;
    memory_strings_add_all(&content->id_sources, &request.id_sources);
    if (content->parsed.has_unknown_id)
        content->problem = "repos= needs a mutation to have ids, and only such as a query of "
                           "repository(owner:, name:) has returned in this run";
    return true;
}

static enum parse_result parse(struct egress *egress, struct content *content, struct reader body,
                               bool is_whole)
{
    if (content->kind == OPERATION_PUSH)
        return read_push(content, body, is_whole);
    if (!is_whole)
        return PARSE_INCOMPLETE;
    if (content->is_token_request) {
        content->refreshes_own_login = token_refresh_read_request(egress, body);
        return PARSE_DONE;
    }
    bool is_valid = false;
    if (content->kind == OPERATION_LFS_BATCH)
        is_valid = lfs_read_batch(body, &content->parsed.uploads);
    if (content->kind == OPERATION_GRAPHQL)
        is_valid = read_graphql(egress, content, body);
    return is_valid ? PARSE_DONE : PARSE_INVALID;
}

static enum parse_result decode_and_parse(struct egress *egress, struct content *content,
                                          struct reader body, bool is_whole)
{
    if (content->encoding == CONTENT_UNKNOWN_ENCODING) {
        content->problem = "its Content-Encoding is not gzip";
        return PARSE_INVALID;
    }
    AUTO_BUFFER struct buffer decoded = {0};
    if (content->encoding == CONTENT_GZIP) {
        const enum parse_result result = gzip_decompress(body, CONTENT_MAX_SIZE, &decoded);
        if (result == PARSE_INVALID)
            return result;
        body = buffer_bytes(&decoded);
        is_whole &= result == PARSE_DONE;
    }
    const enum parse_result result = parse(egress, content, body, is_whole);
    if (result != PARSE_INCOMPLETE || body.length < CONTENT_MAX_SIZE)
        return result;
    content->problem = "more than 1 MiB of it would have to be read";
    return PARSE_INVALID;
}

/* Each attempt starts from the first byte, so a body that trickles in gets few of them. */
static bool is_worth_attempt(const struct content *content, size_t length)
{
    if (content->kind != OPERATION_PUSH || length == content->attempted_length)
        return false;
    return content->attempts < EAGER_ATTEMPTS || length >= 2 * content->attempted_length;
}

static size_t measure_strings(const struct strings *strings)
{
    size_t size = 0;
    for (size_t i = 0; i < strings->count; i++)
        size += MEMORY_PER_NAME + strlen(strings->items[i]);
    return size;
}

static size_t measure(const struct operation_content *parsed)
{
    size_t size = measure_strings(&parsed->mutations) + measure_strings(&parsed->repositories);
    for (size_t i = 0; i < parsed->ref_count; i++)
        size += MEMORY_PER_NAME + strlen(parsed->refs[i].name);
    return size;
}

bool content_read_body(struct egress *egress, struct content *content, struct reader body,
                       enum content_extent extent)
{
    if (body.length > CONTENT_MAX_SIZE) {
        body.length = CONTENT_MAX_SIZE;
        extent = CONTENT_CUT_OFF;
    }
    if (extent == CONTENT_PARTIAL && !is_worth_attempt(content, body.length))
        return false;
    content->attempts++;
    content->attempted_length = body.length;
    const enum parse_result result =
        decode_and_parse(egress, content, body, extent == CONTENT_WHOLE);
    if (result == PARSE_INCOMPLETE && extent == CONTENT_PARTIAL) {
        operation_free_content(&content->parsed);
        return false;
    }
    content->parsed.is_invalid |= result != PARSE_DONE;
    if (result == PARSE_INCOMPLETE && extent == CONTENT_CUT_OFF)
        content->problem = "its body came too slowly, or with too much padding";
    content->memory = measure(&content->parsed) + measure_strings(&content->id_sources);
    return true;
}

void content_choose_watch(const struct egress *egress, struct content *content)
{
    (void)egress;
    content->watches_response = content->id_sources.count > 0 || content->refreshes_own_login;
}

/* Returns false if the body is not yet complete JSON. */
static bool read_response(struct egress *egress, const struct content *content, struct reader body)
{
    if (content->refreshes_own_login)
        return token_refresh_read_response(egress, body);
    const struct graphql_endpoint endpoint = {&egress->destination, content->path};
    return node_ids_learn(&egress->gate->node_ids, endpoint, &content->id_sources, body);
}

static bool may_end_json_object(struct reader bytes)
{
    while (bytes.length > 0 && isspace((unsigned char)bytes.data[bytes.length - 1]))
        bytes.length--;
    return bytes.length > 0 && bytes.data[bytes.length - 1] == '}';
}

/* A client can act on the JSON as soon as it is complete, which may be before the body ends. */
void content_watch(struct egress *egress, struct content *content, struct reader bytes)
{
    bool is_over = content->response.length + bytes.length > CONTENT_MAX_SIZE ||
                   content->response_attempts == MAX_RESPONSE_ATTEMPTS;
    if (!is_over)
        buffer_add(&content->response, bytes.data, bytes.length);
    if (!is_over && may_end_json_object(bytes)) {
        content->response_attempts++;
        is_over = read_response(egress, content, buffer_bytes(&content->response));
    }
    if (is_over) {
        content->watches_response = false;
        buffer_free(&content->response);
    }
}

void content_delete(struct content *content)
{
    if (!content)
        return;
    operation_free_content(&content->parsed);
    memory_strings_free(&content->id_sources);
    buffer_free(&content->response);
    free(content);
}
