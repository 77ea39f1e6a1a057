#include "launcher/tools/filter_value.h"

#include "common/memory.h"
#include "common/text.h"
#include "launcher/tools/credential.h"

#include <sys/param.h>

enum { MAX_DEPTH = 32, MAX_STRING = 64 * 1024, LONG_QUOTE = 3 };

char *filter_value_normalise(struct reader text)
{
    reader_skip(&text, "\xef\xbb\xbf");
    AUTO_FREE char *copy = memory_format("%.*s\n", (int)text.length, text.length ? text.data : "");
    AUTO_FREE char *without_pairs = memory_replaced(copy, "\r\n", "\n");
    return memory_replaced(without_pairs, "\r", "\n");
}

void filter_value_skip_blanks(struct filter_cursor *cursor)
{
    for (;;) {
        cursor->at += strspn(cursor->at, " \t\n");
        if (*cursor->at != '#')
            return;
        cursor->at += strcspn(cursor->at, "\n");
    }
}

bool filter_value_end_line(struct filter_cursor *cursor)
{
    cursor->at += strspn(cursor->at, " \t");
    if (*cursor->at && !strchr("#\n", *cursor->at))
        return false;
    cursor->at += strcspn(cursor->at, "\n");
    cursor->at += *cursor->at == '\n';
    buffer_add(cursor->out, "\n", 1);
    return true;
}

/* Returns how many quote marks open the string at `text`: none, one, or in TOML also three. */
static size_t quote_length(enum filter_syntax syntax, const char *text)
{
    if (*text != '"' && *text != '\'')
        return 0;
    return syntax == FILTER_TOML && text[1] == *text && text[2] == *text ? LONG_QUOTE : 1;
}

/* Returns the position after the closing quote, or NULL. */
static const char *end_of_quoted(enum filter_syntax syntax, const char *text)
{
    const size_t length = quote_length(syntax, text);
    for (const char *c = text + length; *c; c++) {
        const bool is_doubled = syntax == FILTER_YAML && c[0] == '\'' && c[1] == '\'';
        if (*text == '"' ? *c == '\\' && c[1] : is_doubled)
            c++;
        else if (strncmp(c, text, length) == 0)
            return c + length;
    }
    return NULL;
}

/* YAML takes a # inside a word, and outside brackets also a comma, as part of the text. */
static bool ends_plain(enum filter_syntax syntax, const char *start, const char *c,
                       bool in_brackets)
{
    if (*c == '#')
        return syntax == FILTER_TOML || c == start || c[-1] == ' ' || c[-1] == '\t';
    return !*c || *c == '\n' || (in_brackets && strchr(",[]{}", *c));
}

/* Returns the position of the : or = after a key, or NULL. */
static const char *end_of_key(enum filter_syntax syntax, const char *start, bool in_brackets)
{
    const char *after_quote = NULL;
    if (*start == '[' || *start == '{')
        return NULL;
    for (const char *c = start; c && !ends_plain(syntax, start, c, in_brackets);) {
        if (syntax == FILTER_TOML ? *c == '='
                                  : *c == ':' && (c == after_quote || strchr(" \t\n", c[1])))
            return c;
        if (quote_length(syntax, c) > 0 && (c == start || syntax == FILTER_TOML)) {
            after_quote = end_of_quoted(syntax, c);
            c = after_quote;
        } else {
            c++;
        }
    }
    return NULL;
}

bool filter_value_copy_key(struct filter_cursor *cursor, bool in_brackets,
                           enum filter_secrecy *secrecy)
{
    const char *end = end_of_key(cursor->syntax, cursor->at, in_brackets);
    if (!end || end - cursor->at > MAX_STRING)
        return false;
    const struct reader name = {cursor->at, (size_t)(end - cursor->at)};
    /* A key with a backslash counts as secret, since escapes can spell any name. */
    if (credential_is_proxy(name))
        *secrecy = FILTER_PROXY;
    else if (credential_is_name(name) || reader_contains(name, '\\'))
        *secrecy = MAX(*secrecy, FILTER_SECRET);
    AUTO_FREE char *key = memory_format("%.*s", (int)name.length, name.data);
    credential_strip_urls(key);
    buffer_format(cursor->out, "%s%c ", key, *end);
    cursor->at = end + 1 + strspn(end + 1, " \t");
    return true;
}

static bool is_kept(const char *value, enum filter_secrecy secrecy)
{
    if (secrecy == FILTER_PUBLIC || credential_is_switch(reader_of(value)))
        return true;
    return secrecy == FILTER_SECRET &&
           (text_starts_with(value, "https://") || text_starts_with(value, "http://"));
}

static bool copy_scalar(struct filter_cursor *cursor, enum filter_secrecy secrecy, bool in_brackets)
{
    const char *start = cursor->at;
    const size_t quote = quote_length(cursor->syntax, start);
    const char *end = quote ? end_of_quoted(cursor->syntax, start) : start;
    while (!quote && !ends_plain(cursor->syntax, start, end, in_brackets))
        end++;
    if (!end || end - start > MAX_STRING)
        return false;
    /* A YAML alias means that the credential itself is defined elsewhere, under any name. */
    if (*start == '*' && secrecy != FILTER_PUBLIC)
        return false;
    cursor->at = end;
    AUTO_FREE char *raw = memory_checked(strndup(start + quote, (size_t)(end - start) - 2 * quote));
    for (size_t length = strlen(raw); !quote && length > 0 && strchr(" \t", raw[length - 1]);)
        raw[--length] = '\0';
    const bool is_reference =
        secrecy != FILTER_PROXY && credential_is_reference(raw, cursor->variables);
    AUTO_FREE char *value = is_reference ? memory_string(raw) : credential_clean_value(raw);
    if (!is_reference && !is_kept(value, secrecy)) {
        buffer_format(cursor->out, "\"\"");
        return true;
    }
    buffer_format(cursor->out, "%.*s%s%.*s", (int)quote, start, value, (int)quote, start);
    /* Escapes can keep a URL with a password from looking like one. */
    return !strstr(value, "\\/") && !strstr(value, "\\u00") && !strstr(value, "\\x");
}

static bool copy_nested(struct filter_cursor *cursor, enum filter_secrecy secrecy, unsigned depth);

static bool copy_items(struct filter_cursor *cursor, enum filter_secrecy secrecy, unsigned depth)
{
    const char closing = *cursor->at == '[' ? ']' : '}';
    buffer_add(cursor->out, cursor->at++, 1);
    for (filter_value_skip_blanks(cursor); *cursor->at != closing;) {
        enum filter_secrecy item_secrecy = secrecy;
        const bool has_key = filter_value_copy_key(cursor, true, &item_secrecy);
        if (!has_key && closing == '}')
            return false;
        filter_value_skip_blanks(cursor);
        if (!copy_nested(cursor, item_secrecy, depth + 1))
            return false;
        filter_value_skip_blanks(cursor);
        if (*cursor->at == ',')
            buffer_add(cursor->out, cursor->at++, 1);
        else if (*cursor->at != closing)
            return false;
        filter_value_skip_blanks(cursor);
    }
    buffer_add(cursor->out, cursor->at++, 1);
    return true;
}

static bool copy_nested(struct filter_cursor *cursor, enum filter_secrecy secrecy, unsigned depth)
{
    if (*cursor->at != '[' && *cursor->at != '{')
        return copy_scalar(cursor, secrecy, depth > 0);
    if (depth >= MAX_DEPTH)
        return false;
    return copy_items(cursor, secrecy, depth);
}

bool filter_value_copy(struct filter_cursor *cursor, enum filter_secrecy secrecy)
{
    return copy_nested(cursor, secrecy, 0);
}
