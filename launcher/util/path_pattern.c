#include "launcher/util/path_pattern.h"

#include "launcher/util/path.h"

#include <fnmatch.h>

/* In `names`, this entry matches any number of folders. */
static const char ANY_DEPTH[] = "**";

static const char *after_character(const char *text)
{
    return text + (text[0] == '\\' && text[1] ? 2 : 1);
}

/* Returns the ] that closes the set at `text`, or NULL if no set starts there. */
static const char *end_of_set(const char *text)
{
    if (*text != '[')
        return NULL;
    const char *first = text + 1 + (text[1] == '!' || text[1] == '^');
    for (const char *c = first; *c && *c != '/'; c = after_character(c)) {
        if (*c == ']' && c != first)
            return c;
    }
    return NULL;
}

static bool has_wildcard(const char *text)
{
    for (const char *c = text; *c; c = after_character(c)) {
        if (*c == '*' || *c == '?' || end_of_set(c))
            return true;
    }
    return false;
}

bool path_pattern_is_pattern(const char *text)
{
    return strpbrk(text, "*?") || strstr(text, "\\[") || has_wildcard(text);
}

char *path_pattern_escape(const char *path)
{
    char *text = memory_zeroed(2 * strlen(path) + 1);
    for (char *end = text; *path; path++) {
        if (strchr("*?[\\", *path))
            *end++ = '\\';
        *end++ = *path;
    }
    return text;
}

char *path_pattern_anchor(const char *folder, const char *text)
{
    if (*text == '/')
        return memory_string(text);
    const char *slash = strchrnul(text, '/');
    const bool at_any_depth = slash[strspn(slash, "/")] == '\0';
    AUTO_FREE char *start = path_pattern_escape(folder);
    return memory_format("%s/%s%s", start, at_any_depth ? "**/" : "", text);
}

static void add_to_base(struct path_pattern *pattern, const char *name)
{
    AUTO_FREE char *plain = memory_zeroed(strlen(name) + 1);
    size_t length = 0;
    for (const char *c = name; *c; c = after_character(c))
        plain[length++] = after_character(c)[-1];
    char *longer = path_join(pattern->base, plain);
    free(pattern->base);
    pattern->base = longer;
}

static bool is_any_depth(const struct path_pattern *pattern, size_t index)
{
    return index < pattern->names.count && strcmp(pattern->names.items[index], ANY_DEPTH) == 0;
}

static bool add_name(struct path_pattern *pattern, char *name, struct error *error)
{
    if (strcmp(name, "..") == 0)
        return error_set(error, "a pattern cannot have .. after a wildcard");
    if (pattern->names.count == PATH_PATTERN_MAX_NAMES)
        return error_set(error, "a pattern has at most %d names from its first wildcard on",
                         PATH_PATTERN_MAX_NAMES);
    for (size_t i = 0; name[i]; i = (size_t)(after_character(name + i) - name)) {
        const char *set_end = end_of_set(name + i);
        if (name[i] == '\\' && !name[i + 1])
            return error_set(error, "a name in a pattern cannot end with a single backslash");
        /* fnmatch accepts ^ for negation only without POSIXLY_CORRECT. */
        if (set_end && name[i + 1] == '^')
            name[i + 1] = '!';
        if (set_end)
            i = (size_t)(set_end - name);
    }
    const size_t stars = strspn(name, "*");
    if (stars < 2 || name[stars])
        memory_strings_add(&pattern->names, name);
    else if (!is_any_depth(pattern, pattern->names.count - 1))
        memory_strings_add(&pattern->names, ANY_DEPTH);
    return true;
}

bool path_pattern_parse(const char *text, struct path_pattern *out, struct error *error)
{
    *out = (struct path_pattern){.base = memory_string("/")};
    if (strlen(text) > PATH_PATTERN_MAX_LENGTH)
        return error_set(error, "a pattern has at most %d bytes", PATH_PATTERN_MAX_LENGTH);
    AUTO_FREE char *copy = memory_string(text);
    for (char *rest = copy; rest;) {
        char *name = strsep(&rest, "/");
        out->folders_only = !*name || strcmp(name, ".") == 0;
        if (out->folders_only)
            continue;
        if (out->names.count == 0 && !has_wildcard(name))
            add_to_base(out, name);
        else if (!add_name(out, name, error))
            return false;
    }
    if (is_any_depth(out, out->names.count - 1)) /* A final ** must match at least one name. */
        memory_strings_add(&out->names, "*");
    return true;
}

void path_pattern_widen_to_folder(struct path_pattern *pattern)
{
    struct strings *names = &pattern->names;
    if (pattern->folders_only || names->count < 2 || !is_any_depth(pattern, names->count - 2) ||
        strcmp(names->items[names->count - 1], "*") != 0)
        return;
    for (const size_t kept = names->count - 2; names->count > kept;) {
        free(names->items[--names->count]);
        names->items[names->count] = NULL;
    }
    pattern->folders_only = true;
}

static path_pattern_state bit(size_t index)
{
    return (path_pattern_state)1 << index;
}

static path_pattern_state state_at(const struct path_pattern *pattern, size_t index)
{
    return bit(index) | (is_any_depth(pattern, index) ? bit(index + 1) : 0);
}

path_pattern_state path_pattern_start(const struct path_pattern *pattern)
{
    return state_at(pattern, 0);
}

/* Unlike in git, [id] also matches the name [id], which web frameworks give to folders. */
static bool name_matches(const char *wanted, const char *name)
{
    return fnmatch(wanted, name, 0) == 0 || strcmp(wanted, name) == 0;
}

path_pattern_state path_pattern_step(const struct path_pattern *pattern, path_pattern_state state,
                                     const char *name)
{
    path_pattern_state next = 0;
    for (size_t i = 0; i < pattern->names.count; i++) {
        if (!(state & bit(i)))
            continue;
        if (is_any_depth(pattern, i))
            next |= state_at(pattern, i);
        else if (name_matches(pattern->names.items[i], name))
            next |= state_at(pattern, i + 1);
    }
    return next;
}

bool path_pattern_accepts(const struct path_pattern *pattern, path_pattern_state state,
                          bool is_folder)
{
    return (state & bit(pattern->names.count)) && (is_folder || !pattern->folders_only);
}

bool path_pattern_goes_deeper(const struct path_pattern *pattern, path_pattern_state state)
{
    return (state & ~bit(pattern->names.count)) != 0;
}

path_pattern_state path_pattern_follow(const struct path_pattern *pattern, const char *path)
{
    path_pattern_state state = path_pattern_start(pattern);
    AUTO_FREE char *copy = memory_string(path + strlen(pattern->base));
    for (char *rest = copy; rest;) {
        const char *name = strsep(&rest, "/");
        if (*name)
            state = path_pattern_step(pattern, state, name);
    }
    return state;
}

bool path_pattern_matches(const struct path_pattern *pattern, const char *path, bool is_folder)
{
    if (!path_within(path, pattern->base))
        return false;
    return path_pattern_accepts(pattern, path_pattern_follow(pattern, path), is_folder);
}

void path_pattern_free(struct path_pattern *pattern)
{
    free(pattern->base);
    memory_strings_free(&pattern->names);
    *pattern = (struct path_pattern){0};
}
