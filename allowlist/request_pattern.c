#include "allowlist/request_pattern.h"

#include "common/buffer.h"
#include "common/memory.h"

#include <ctype.h>

/* What a server may or may not do to a path, in any combination. */
enum normalization_step {
    NORMALIZE_DECODE_SLASH = 1,
    NORMALIZE_MERGE_SLASHES = 2,
    NORMALIZE_DROP_PARAMETERS = 4,
    NORMALIZE_CUT_AT_QUERY = 8, /* at an encoded ? or #, which the server decodes too early */
    NORMALIZE_ALL = 15,
};

static char *upper_case_copy(struct reader method)
{
    char *copy = memory_format("%.*s", (int)method.length, method.data);
    for (char *c = copy; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return copy;
}

char *request_pattern_parse_methods(struct reader text, struct error *error)
{
    AUTO_STRINGS struct strings methods = {0};
    bool valid = text.length <= REQUEST_PATTERN_MAX_METHODS && !reader_contains(text, '\0');
    for (bool more = true; valid && more;) {
        more = reader_contains(text, ',');
        AUTO_FREE char *method = upper_case_copy(reader_item(&text, ','));
        valid = *method && !method[strspn(method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-")];
        if (!memory_strings_have(&methods, method))
            memory_strings_add(&methods, method);
    }
    if (!valid) {
        error_format(error,
                     "write methods without spaces, as in methods=GET,HEAD, in at most %d bytes",
                     REQUEST_PATTERN_MAX_METHODS);
        return NULL;
    }
    memory_strings_sort(&methods);
    AUTO_BUFFER struct buffer list = {0};
    for (size_t i = 0; i < methods.count; i++)
        buffer_format(&list, "%s%s", i ? "," : "", methods.items[i]);
    return memory_format("%.*s", (int)list.length, list.memory);
}

static bool is_same_method(struct reader a, struct reader b, enum request_pattern_use use)
{
    if (a.length != b.length)
        return false;
    if (use == REQUEST_PATTERN_TO_DENY)
        return strncasecmp(a.data, b.data, a.length) == 0;
    return strncmp(a.data, b.data, a.length) == 0;
}

bool request_pattern_has_method(const char *methods, struct reader method,
                                enum request_pattern_use use)
{
    for (struct reader rest = reader_of(methods); rest.length > 0;) {
        if (is_same_method(reader_item(&rest, ','), method, use))
            return true;
    }
    return false;
}

static bool starts_with_escape(struct reader text)
{
    return text.length >= 3 && text.data[0] == '%' && isxdigit((unsigned char)text.data[1]) &&
           isxdigit((unsigned char)text.data[2]);
}

/* Takes one byte, which may be written as %XX. */
static char take_byte(struct reader *path, bool *escaped)
{
    *escaped = starts_with_escape(*path);
    const char *at = path->data;
    reader_take(path, *escaped ? 3 : 1, NULL);
    return *escaped ? (char)strtoul((const char[]){at[1], at[2], '\0'}, NULL, 16) : *at;
}

/* Decodes a path into `out`, and applies `steps`. The result is never longer than the path. */
static struct reader normalize(struct reader path, unsigned steps, char *out)
{
    size_t length = 0;
    for (bool dropping = false, escaped; path.length > 0;) {
        const char c = take_byte(&path, &escaped);
        const bool separates = c == '/' && (!escaped || (steps & NORMALIZE_DECODE_SLASH));
        if ((c == '?' || c == '#') && (steps & NORMALIZE_CUT_AT_QUERY))
            break;
        dropping = !separates && (dropping || (c == ';' && (steps & NORMALIZE_DROP_PARAMETERS)));
        if (dropping || (separates && (steps & NORMALIZE_MERGE_SLASHES) && length > 0 &&
                         out[length - 1] == '/'))
            continue;
        if (c == '/' && !separates) {
            out[length++] = '%';
            out[length++] = '2';
            out[length++] = 'F';
        } else {
            out[length++] = c;
        }
    }
    return (struct reader){out, length};
}

/* Some servers drop parameters and blanks before they look for "..". */
static bool is_dot_segment(struct reader segment)
{
    segment = reader_item(&segment, ';');
    segment = reader_item(&segment, '?');
    segment = reader_item(&segment, '#');
    const bool has_dot = reader_contains(segment, '.');
    while (segment.length > 0 && (*segment.data == '.' || *segment.data == ' '))
        reader_take(&segment, 1, NULL);
    return has_dot && segment.length == 0;
}

/* A lenient decoder turns overlong UTF-8 sequences into dots and slashes. */
static bool starts_overlong(struct reader text)
{
    const uint8_t first = (uint8_t)text.data[0];
    const uint8_t second = text.length > 1 ? (uint8_t)text.data[1] : 0;
    return first == 0xc0 || first == 0xc1 || first >= 0xf8 || (first == 0xe0 && second < 0xa0) ||
           (first == 0xf0 && second < 0x90);
}

static bool is_unambiguous(struct reader path)
{
    for (struct reader rest = path; rest.length > 0; reader_take(&rest, 1, NULL)) {
        if (*rest.data == '#' || *rest.data == ' ' ||
            (*rest.data == '%' && !starts_with_escape(rest)))
            return false;
    }
    char storage[REQUEST_PATTERN_MAX_CHECKED];
    struct reader decoded = normalize(path, NORMALIZE_DECODE_SLASH, storage);
    for (struct reader rest = decoded; rest.length > 0; reader_take(&rest, 1, NULL)) {
        if (iscntrl((unsigned char)*rest.data) || *rest.data == '\\' || starts_with_escape(rest) ||
            starts_overlong(rest))
            return false;
    }
    while (decoded.length > 0) {
        if (is_dot_segment(reader_item(&decoded, '/')))
            return false;
    }
    return true;
}

bool request_pattern_can_check(struct reader path)
{
    return path.length > 0 && path.length <= REQUEST_PATTERN_MAX_CHECKED && *path.data == '/' &&
           is_unambiguous(path);
}

char *request_pattern_parse_path(struct reader text, struct error *error)
{
    AUTO_FREE char *path = memory_format("%.*s", (int)text.length, text.data);
    if (*path != '/' && *path != '*')
        error_format(error, "a path starts with / or *, as in path=/repos/acme/*");
    else if (text.length > REQUEST_PATTERN_MAX_PATH)
        error_format(error, "a rule's path has at most %d bytes", REQUEST_PATTERN_MAX_PATH);
    else if (strchr(path, '?'))
        error_format(error, "a rule cannot look at the query, so its path has no '?'");
    else if (!is_unambiguous(text) || strchr(path, ';') || strstr(path, "//") ||
             strcasestr(path, "%2a"))
        error_format(error, "servers differ on such a path; write it without dot segments, //, ;, "
                            "# or odd escapes");
    else
        return memory_string(path);
    return NULL;
}

/*
 * Each piece between stars is matched at the first place where it fits. A later place could only
 * leave less text for the other pieces, so no backtracking is needed.
 */
bool request_pattern_glob(struct reader pattern, struct reader text)
{
    struct reader piece;
    struct reader part;
    if (!reader_until(&pattern, '*', &piece))
        return reader_equals(pattern, text);
    if (!reader_take(&text, piece.length, &part))
        return false;
    if (!reader_equals(part, piece))
        return false;
    while (reader_until(&pattern, '*', &piece)) {
        const char *found = memmem(text.data, text.length, piece.data, piece.length);
        if (!found)
            return false;
        reader_take(&text, (size_t)(found - text.data) + piece.length, NULL);
    }
    if (text.length < pattern.length)
        return false;
    reader_take(&text, text.length - pattern.length, NULL);
    return reader_equals(pattern, text);
}

static void to_lower_case(char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        text[i] = (char)tolower((unsigned char)text[i]);
}

static bool matches_normalized(const char *pattern, struct reader path, unsigned steps,
                               enum request_pattern_use use)
{
    char pattern_storage[REQUEST_PATTERN_MAX_PATH];
    char storage[REQUEST_PATTERN_MAX_CHECKED + 1];
    const struct reader wanted = normalize(reader_of(pattern), steps, pattern_storage);
    const size_t length = normalize(path, steps, storage).length;
    if (use == REQUEST_PATTERN_TO_ALLOW)
        return request_pattern_glob(wanted, (struct reader){storage, length});

    /* Many servers ignore letter case and a final slash, so a deny rule does too. */
    to_lower_case(pattern_storage, wanted.length);
    to_lower_case(storage, length);
    storage[length] = '/';
    const bool has_slash = length > 0 && storage[length - 1] == '/';
    return request_pattern_glob(wanted, (struct reader){storage, length}) ||
           request_pattern_glob(wanted,
                                (struct reader){storage, has_slash ? length - 1 : length + 1});
}

static bool matches_all_forms(const char *pattern, struct reader path, enum request_pattern_use use)
{
    const bool has_one_form = !strchr(pattern, '%') && !reader_contains(path, '%') &&
                              !reader_contains(path, ';') &&
                              !memmem(path.data, path.length, "//", 2);
    /* One match decides for a deny rule, and one mismatch for an allow rule. */
    const bool decisive = use == REQUEST_PATTERN_TO_DENY;
    for (unsigned steps = has_one_form ? NORMALIZE_ALL : 0; steps <= NORMALIZE_ALL; steps++) {
        if (matches_normalized(pattern, path, steps, use) == decisive)
            return decisive;
    }
    return !decisive;
}

/* npm asks for the package @acme/pkg as /@acme%2fpkg. Returns that escape in a path, or NULL. */
static const char *find_scope_slash(struct reader path)
{
    const char *scope = memmem(path.data, path.length, "/@", 2);
    if (!scope)
        return NULL;
    reader_take(&path, (size_t)(scope - path.data) + 2, NULL);
    while (path.length > 0 && (isalnum((unsigned char)*path.data) || strchr("._-~", *path.data)))
        reader_take(&path, 1, NULL);
    return reader_starts_with(path, "%2f") ? path.data : NULL;
}

bool request_pattern_matches_path(const char *pattern, struct reader path,
                                  enum request_pattern_use use)
{
    if (matches_all_forms(pattern, path, use))
        return true;
    const char *slash =
        use == REQUEST_PATTERN_TO_ALLOW && strstr(pattern, "/@") ? find_scope_slash(path) : NULL;
    if (!slash)
        return false;
    const int before = (int)(slash - path.data);
    const int escape = (int)strlen("%2f");
    AUTO_FREE char *plain = memory_format("%.*s/%.*s", before, path.data,
                                          (int)path.length - before - escape, slash + escape);
    return matches_all_forms(pattern, reader_of(plain), use);
}
