/* Filters .npmrc. Lines are parsed as by npm's `ini` package, and written to parse the same. */
#include "launcher/tools/filter.h"

#include "common/memory.h"
#include "common/text.h"
#include "launcher/tools/credential.h"

#include <ctype.h>
#include <jansson.h>

/* JavaScript's trim() also removes the no-break space and the byte order mark. */
static const char *const SPACES[] = {" ", "\t", "\v", "\f", "\xc2\xa0", "\xef\xbb\xbf"};

static struct reader trimmed(struct reader text)
{
    for (size_t before = SIZE_MAX; before != text.length;) {
        before = text.length;
        for (size_t i = 0; i < COUNT_OF(SPACES); i++) {
            const size_t length = strlen(SPACES[i]);
            reader_skip(&text, SPACES[i]);
            if (text.length >= length &&
                memcmp(text.data + text.length - length, SPACES[i], length) == 0)
                text.length -= length;
        }
    }
    return text;
}

static char *string_of(struct reader text)
{
    return memory_format("%.*s", (int)text.length, text.length ? text.data : "");
}

static bool is_quoted(const char *text)
{
    return (*text == '"' || *text == '\'') && text[strlen(text) - 1] == *text;
}

static char *decode_quoted(const char *text)
{
    struct reader inner = reader_of(text);
    if (*text == '\'')
        inner = (struct reader){text + 1, inner.length > 1 ? inner.length - 2 : 0};
    json_t *parsed = json_loadb(inner.data, inner.length, JSON_DECODE_ANY, NULL);
    char *decoded =
        json_is_string(parsed) ? memory_string(json_string_value(parsed)) : string_of(inner);
    json_decref(parsed);
    return decoded;
}

/* Removes userinfo before cutting off comments, or part of a password with ; or # would stay. */
static char *decode(struct reader raw)
{
    AUTO_FREE char *text = string_of(trimmed(raw));
    if (is_quoted(text))
        return decode_quoted(text);
    text_drop_userinfo(text);
    size_t length = 0;
    for (const char *c = text; *c && *c != ';' && *c != '#'; c++) {
        if (*c == '\\' && c[1] && strchr("\\;#", c[1]))
            c++;
        text[length++] = *c;
    }
    return string_of(trimmed((struct reader){text, length}));
}

static bool needs_quotes(const char *text)
{
    return strpbrk(text, ";#\\\r\n") || is_quoted(text) ||
           trimmed(reader_of(text)).length != strlen(text);
}

static void add_value(struct buffer *out, const char *value)
{
    if (!needs_quotes(value)) {
        buffer_format(out, "%s", value);
        return;
    }
    buffer_add(out, "\"", 1);
    for (const char *c = value; *c; c++) {
        if (iscntrl((unsigned char)*c))
            buffer_format(out, "\\u%04x", *c);
        else
            buffer_format(out, "%s%c", *c == '"' || *c == '\\' ? "\\" : "", *c);
    }
    buffer_add(out, "\"", 1);
}

/* A pasted token, or a line of a private key, also reads as a key with no value. */
static bool is_option_name(const char *key)
{
    const char *end = key + strspn(key, "abcdefghijklmnopqrstuvwxyz-");
    return !*end || strcmp(end, "[]") == 0 || text_ends_with(key, ":registry");
}

static bool is_harmless(const char *key, const char *value, bool is_reference)
{
    if (!*key || *key == '[' || strpbrk(key, "= \t") || needs_quotes(key))
        return false;
    if (text_starts_with(key, "//") && memchr(key, '@', 2 + strcspn(key + 2, "/")))
        return false;
    if (!value || value[strspn(value, "=")] == '\0')
        return is_option_name(key);
    if (credential_is_proxy(reader_of(key)) || strcmp(key, "store-dir") == 0)
        return false;
    return is_reference || !credential_is_name(reader_of(key)) ||
           credential_is_switch(reader_of(value));
}

/* In single quotes, npm also takes a JSON list. */
static bool is_json_list(struct reader raw, const char *value)
{
    raw = trimmed(raw);
    if (!reader_skip(&raw, "'"))
        return false;
    if (reader_skip(&raw, "\""))
        return false;
    json_t *parsed = json_loads(value, 0, NULL);
    const bool is_list = json_is_array(parsed);
    json_decref(parsed);
    return is_list;
}

static void add_entry(struct reader line, const struct strings *variables, struct buffer *out)
{
    const bool has_value = reader_contains(line, '=');
    const struct reader raw_key = reader_item(&line, '=');
    AUTO_FREE char *key = decode(raw_key);
    AUTO_FREE char *decoded = has_value ? decode(line) : NULL;
    const bool is_reference = decoded && credential_is_reference(decoded, variables);
    if (!is_harmless(key, decoded, is_reference))
        return;
    credential_strip_urls(key);
    if (!decoded) {
        buffer_format(out, "%s\n", key);
        return;
    }
    AUTO_FREE char *value = is_reference ? memory_string(decoded) : credential_clean_value(decoded);
    buffer_format(out, "%s=", key);
    if (is_json_list(line, value))
        buffer_format(out, "'%s'", value);
    else
        add_value(out, value);
    buffer_add(out, "\n", 1);
}

/* A line opens a section only if it starts with [ and has nothing after the ]. */
static char *section_of(struct reader line)
{
    struct reader name;
    if (!reader_skip(&line, "["))
        return NULL;
    if (!reader_until(&line, ']', &name))
        return NULL;
    if (trimmed(line).length > 0)
        return NULL;
    return decode(name);
}

bool filter_npmrc(struct reader text, const struct strings *variables, struct buffer *out)
{
    AUTO_FREE char *copy = string_of(text);
    bool in_credentials = false;
    for (char *rest = copy; rest;) {
        const struct reader line = reader_of(strsep(&rest, "\r\n"));
        AUTO_FREE char *section = section_of(line);
        if (section)
            in_credentials = credential_is_name(reader_of(section)) || strpbrk(section, "]\r\n");
        if (in_credentials)
            continue;
        if (section)
            buffer_format(out, "[%s]\n", section);
        else
            add_entry(line, variables, out);
    }
    return true;
}
