#include "allowlist/protocol_pattern.h"

#include "allowlist/request_pattern.h"
#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>

static const char BRANCHES[] = "refs/heads/";
static const char DELETE[] = "delete:";

static bool consists_of(struct reader text, const char *punctuation)
{
    const bool is_empty = text.length == 0;
    for (uint8_t c; reader_u8(&text, &c);) {
        if (!isalnum(c) && !reader_contains(reader_of(punctuation), (char)c))
            return false;
    }
    return !is_empty;
}

static bool take_prefix(struct reader *text, const char *prefix)
{
    if (text->length < strlen(prefix) || memcmp(text->data, prefix, strlen(prefix)) != 0)
        return false;
    return reader_take(text, strlen(prefix), NULL);
}

static bool is_repository(struct reader text)
{
    return consists_of(text, "/._-~+@*") && text.data[0] != '/' &&
           text.data[text.length - 1] != '/' && !memmem(text.data, text.length, "..", 2) &&
           !memmem(text.data, text.length, "//", 2);
}

static bool is_ref_pattern(struct reader text)
{
    take_prefix(&text, "!");
    take_prefix(&text, DELETE);
    const bool is_empty = text.length == 0;
    for (uint8_t c; reader_u8(&text, &c);) {
        if (c <= ' ' || c == '\x7f' || strchr("~^:?[\\", c))
            return false;
    }
    return !is_empty;
}

static bool is_name(struct reader text)
{
    return consists_of(text, "_") && !isdigit((unsigned char)*text.data);
}

static bool is_plain_repository(struct reader text)
{
    return is_repository(text) && !reader_contains(text, '*');
}

static bool is_list_of(struct reader text, bool (*is_item)(struct reader))
{
    for (bool more = true; more;) {
        more = reader_contains(text, ',');
        if (!is_item(reader_item(&text, ',')))
            return false;
    }
    return true;
}

static char *copy_if_valid(struct reader text, bool is_valid, const char *form, struct error *error)
{
    if (text.length > PROTOCOL_PATTERN_MAX_LENGTH)
        error_format(error, "an option has at most %d bytes; use a second rule",
                     PROTOCOL_PATTERN_MAX_LENGTH);
    else if (!is_valid)
        error_format(error, "write it without spaces, as in %s", form);
    else
        return memory_format("%.*s", (int)text.length, text.data);
    return NULL;
}

char *protocol_pattern_parse_push(struct reader text, struct error *error)
{
    struct reader refs = text;
    const struct reader repository = reader_item(&refs, ':');
    return copy_if_valid(text, is_repository(repository) && is_list_of(refs, is_ref_pattern),
                         "push=acme/app:agent/*,refs/tags/v*,delete:agent/*", error);
}

char *protocol_pattern_parse_mutations(struct reader text, struct error *error)
{
    return copy_if_valid(text, is_list_of(text, is_name), "mutations=createPullRequest,addComment",
                         error);
}

char *protocol_pattern_parse_repos(struct reader text, struct error *error)
{
    return copy_if_valid(text, is_list_of(text, is_plain_repository), "repos=acme/app,acme/lib",
                         error);
}

static struct reader without_git_suffix(struct reader name)
{
    const size_t length = strlen(".git");
    if (name.length > length && memcmp(name.data + name.length - length, ".git", length) == 0)
        name.length -= length;
    return name;
}

bool protocol_pattern_has_repository(const char *push, struct reader repository)
{
    struct reader rest = reader_of(push);
    const struct reader pattern = without_git_suffix(reader_item(&rest, ':'));
    /* The name has no escape or parameter, so every server reads it alike. */
    return is_plain_repository(repository) &&
           request_pattern_glob(pattern, without_git_suffix(repository));
}

static bool ref_matches(struct reader pattern, const char *ref)
{
    struct reader name = reader_of(ref);
    struct reader start = pattern;
    if (take_prefix(&start, "refs/"))
        return request_pattern_glob(pattern, name);
    if (!take_prefix(&name, BRANCHES))
        return false;
    return request_pattern_glob(pattern, name);
}

/* A server that keeps refs on a file system that ignores letter case would take Main for main. */
static bool is_excepted(struct reader pattern, const char *ref)
{
    AUTO_FREE char *lower_pattern = memory_format("%.*s", (int)pattern.length, pattern.data);
    AUTO_FREE char *lower_ref = memory_string(ref);
    for (char *c = lower_pattern; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    for (char *c = lower_ref; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return ref_matches(reader_of(lower_pattern), lower_ref);
}

/* git refuses such a name, but another server might resolve it to a ref that is not allowed. */
static bool is_well_formed(const char *ref)
{
    return text_starts_with(ref, "refs/") && is_ref_pattern(reader_of(ref)) && !strchr(ref, '*') &&
           !strstr(ref, "..") && !strstr(ref, "//") && !strstr(ref, "/.") && !strstr(ref, "@{") &&
           !text_ends_with(ref, "/") && !text_ends_with(ref, ".");
}

bool protocol_pattern_has_ref(const char *push, const char *ref, bool is_deletion)
{
    if (!is_well_formed(ref))
        return false;
    struct reader patterns = reader_of(push);
    reader_item(&patterns, ':');
    bool is_allowed = false;
    while (patterns.length > 0) {
        struct reader pattern = reader_item(&patterns, ',');
        const bool is_exception = take_prefix(&pattern, "!");
        const bool is_for_deletion = take_prefix(&pattern, DELETE);
        if (is_exception && (is_deletion || !is_for_deletion) && is_excepted(pattern, ref))
            return false;
        is_allowed |= !is_exception && is_for_deletion == is_deletion && ref_matches(pattern, ref);
    }
    return is_allowed;
}

bool protocol_pattern_has_name(const char *list, const char *name)
{
    for (struct reader rest = reader_of(list); rest.length > 0;) {
        if (reader_equals(reader_item(&rest, ','), reader_of(name)))
            return true;
    }
    return false;
}

bool protocol_pattern_has_repo(const char *list, const char *name)
{
    for (struct reader rest = reader_of(list); rest.length > 0;) {
        if (reader_is(reader_item(&rest, ','), name))
            return true;
    }
    return false;
}
