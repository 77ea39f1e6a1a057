#include "launcher/util/toml.h"

#include <ctype.h>

/* Takes a string of any of the four kinds, if one starts here. `content` may be NULL. */
static bool take_string(struct reader *text, struct reader *content)
{
    static const char *const QUOTES[] = {"\"\"\"", "'''", "\"", "'"};
    for (size_t i = 0; i < COUNT_OF(QUOTES); i++) {
        const char *quote = QUOTES[i];
        if (!reader_skip(text, quote))
            continue;
        struct reader inside = *text;
        while (text->length > 0 && !reader_starts_with(*text, quote)) {
            const bool is_escape = *quote == '"' && *text->data == '\\' && text->length > 1;
            reader_take(text, is_escape ? 2 : 1, NULL);
        }
        inside.length -= text->length;
        reader_skip(text, quote);
        /* A multi-line string may end in quotes of its own. */
        while (quote[1] && text->length > 0 && *text->data == *quote)
            reader_take(text, 1, NULL);
        if (content)
            *content = inside;
        return true;
    }
    return false;
}

/* Takes a string, or else a bare word. */
static struct reader take_word(struct reader *text)
{
    struct reader word = {0};
    *text = reader_trimmed(*text);
    if (take_string(text, &word))
        return word;
    size_t length = 0;
    while (length < text->length && !strchr(" \t\r\n=#[]{}\"'", text->data[length]))
        length++;
    reader_take(text, length, &word);
    return word;
}

/* Skips to the next line that is outside every string, array and inline table. */
static void skip_statement(struct reader *text)
{
    long depth = 0;
    while (text->length > 0) {
        if (take_string(text, NULL))
            continue;
        const char c = *text->data;
        if (c == '#')
            reader_item(text, '\n');
        else
            reader_take(text, 1, NULL);
        depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        if ((c == '\n' || c == '#') && depth <= 0)
            return;
    }
}

char *toml_top_level_value(struct reader text, const char *key)
{
    reader_skip(&text, "\xef\xbb\xbf");
    while (text.length > 0 && !reader_starts_with(reader_trimmed(text), "[")) {
        const struct reader name = take_word(&text);
        text = reader_trimmed(text);
        if (reader_equals(name, reader_of(key)) && reader_starts_with(text, "=")) {
            reader_take(&text, 1, NULL);
            struct reader value = take_word(&text);
            while (value.length > 0 && isspace((unsigned char)*value.data))
                reader_take(&value, 1, NULL);
            return memory_format("%.*s", (int)value.length, value.data);
        }
        skip_statement(&text);
    }
    return NULL;
}
