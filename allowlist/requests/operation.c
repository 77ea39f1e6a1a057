#include "allowlist/requests/operation.h"

#include "allowlist/request_pattern.h"

/*
 * A path alone proves little: on a forge's API, a path with the same end can name a file to create.
 * So each of these also needs its own media type, and may have no query that could carry
 * parameters.
 */
static const struct {
    const char *method;
    const char *suffix;
    const char *media_type;
    enum operation_kind kind;
} KNOWN_REQUESTS[] = {
    {"POST", "/git-upload-pack", "application/x-git-upload-pack-request", OPERATION_READ},
    {"POST", "/git-receive-pack", "application/x-git-receive-pack-request", OPERATION_PUSH},
    {"POST", "/info/lfs/objects/batch", "application/vnd.git-lfs+json", OPERATION_LFS_BATCH},
    {"POST", "/info/lfs/locks/verify", "application/vnd.git-lfs+json", OPERATION_READ},
    {"POST", "/info/lfs/verify", "application/vnd.git-lfs+json", OPERATION_LFS_UPLOAD},
    {"POST", "/graphql", "application/json", OPERATION_GRAPHQL},
    {"POST", "/-/npm/v1/security/advisories/bulk", "application/json", OPERATION_READ},
    {"POST", "/-/npm/v1/security/audits/quick", "application/json", OPERATION_READ},
    {"POST", "/-/npm/v1/security/audits", "application/json", OPERATION_READ},
};

/* Gitea and GitLab take an LFS object at one of these, followed by its hash and its size. */
static const char *const LFS_OBJECT_FOLDERS[] = {".git/info/lfs/objects/",
                                                 ".git/gitlab-lfs/objects/"};

static bool ends_with(struct reader text, const char *suffix)
{
    const size_t length = strlen(suffix);
    return text.length >= length && memcmp(text.data + text.length - length, suffix, length) == 0;
}

static bool is_method(const struct operation_head *head, const char *method)
{
    return reader_equals(head->method, reader_of(method));
}

/* Returns the length of the path before an LFS object's place, or 0 if the path names no object. */
static size_t find_lfs_object(struct reader path)
{
    for (size_t i = 0; i < COUNT_OF(LFS_OBJECT_FOLDERS); i++) {
        const char *folder = LFS_OBJECT_FOLDERS[i];
        const char *found = memmem(path.data, path.length, folder, strlen(folder));
        if (found)
            return (size_t)(found - path.data);
    }
    return 0;
}

/* A body in another character set could say one thing to us and another to the server. */
static bool has_media_type(struct reader content_type, const char *media_type)
{
    if (!reader_is(reader_trimmed(reader_item(&content_type, ';')), media_type))
        return false;
    const struct reader parameter = reader_trimmed(content_type);
    return parameter.length == 0 || reader_is(parameter, "charset=utf-8");
}

/* Some GraphQL servers run a mutation that comes in the query of a GET. */
static bool may_hold_graphql(const struct operation_head *head)
{
    if (head->query.length == 0)
        return false;
    if (!request_pattern_can_check(head->path))
        return memmem(head->query.data, head->query.length, "query=", strlen("query="));
    return request_pattern_matches_path("*/graphql", head->path, REQUEST_PATTERN_TO_DENY);
}

enum operation_kind operation_classify(const struct operation_head *head)
{
    if (is_method(head, "GET") || is_method(head, "HEAD"))
        return head->has_body || may_hold_graphql(head) ? OPERATION_OTHER : OPERATION_READ;
    if (head->query.length > 0 || !request_pattern_can_check(head->path) ||
        reader_contains(head->path, ';'))
        return OPERATION_OTHER;
    if (is_method(head, "PUT") && find_lfs_object(head->path) > 0)
        return OPERATION_LFS_UPLOAD;
    for (size_t i = 0; i < COUNT_OF(KNOWN_REQUESTS); i++) {
        if (!is_method(head, KNOWN_REQUESTS[i].method) ||
            !ends_with(head->path, KNOWN_REQUESTS[i].suffix))
            continue;
        /* An encoded ? or # could make a server cut the path before its end. */
        AUTO_FREE char *pattern = memory_format("*%s", KNOWN_REQUESTS[i].suffix);
        if (request_pattern_matches_path(pattern, head->path, REQUEST_PATTERN_TO_ALLOW) &&
            has_media_type(head->content_type, KNOWN_REQUESTS[i].media_type))
            return KNOWN_REQUESTS[i].kind;
    }
    return OPERATION_OTHER;
}

const char *operation_usual_media_type(struct reader path)
{
    for (size_t i = 0; i < COUNT_OF(KNOWN_REQUESTS); i++) {
        if (ends_with(path, KNOWN_REQUESTS[i].suffix))
            return KNOWN_REQUESTS[i].media_type;
    }
    return "";
}

struct reader operation_repository(enum operation_kind kind, struct reader path)
{
    size_t length = kind == OPERATION_LFS_UPLOAD ? find_lfs_object(path) : 0;
    for (size_t i = 0; i < COUNT_OF(KNOWN_REQUESTS) && length == 0; i++) {
        if (KNOWN_REQUESTS[i].kind == kind && ends_with(path, KNOWN_REQUESTS[i].suffix))
            length = path.length - strlen(KNOWN_REQUESTS[i].suffix);
    }
    return length > 0 ? (struct reader){path.data + 1, length - 1} : reader_of("");
}

void operation_free_content(struct operation_content *content)
{
    for (size_t i = 0; i < content->ref_count; i++)
        free(content->refs[i].name);
    free(content->refs);
    memory_strings_free(&content->mutations);
    memory_strings_free(&content->repositories);
    *content = (struct operation_content){0};
}
