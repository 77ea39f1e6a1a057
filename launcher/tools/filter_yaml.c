/* Filters YAML's blocks, as pnpm, Yarn and Helm write them. filter_value.c handles the values. */
#include "launcher/tools/filter.h"

#include "common/memory.h"
#include "launcher/tools/credential.h"
#include "launcher/tools/filter_value.h"

struct block {
    struct filter_cursor cursor;
    size_t parent;               /* the column of the last key or dash */
    enum filter_secrecy secrecy; /* applies below the key in `secret_column` */
    size_t secret_column;
};

static bool is_indicator(const char *text, const char *indicator)
{
    return strncmp(text, indicator, strlen(indicator)) == 0 &&
           strchr(" \t\n", text[strlen(indicator)]);
}

/* Copies one word, and the spaces after it. */
static void copy_word(struct filter_cursor *cursor)
{
    size_t length = strcspn(cursor->at, " \t\n");
    length += strspn(cursor->at + length, " \t");
    buffer_add(cursor->out, cursor->at, length);
    cursor->at += length;
}

/* A value continues on the lines that are indented more than its key. */
static void take_continuation_lines(struct block *block, bool keep)
{
    struct filter_cursor *cursor = &block->cursor;
    while (*cursor->at) {
        const size_t indent = strspn(cursor->at, " ");
        if (indent <= block->parent && cursor->at[indent] != '\n')
            return;
        AUTO_FREE char *line = memory_checked(strndup(cursor->at, strcspn(cursor->at, "\n")));
        cursor->at += strlen(line) + 1;
        credential_strip_urls(line);
        if (keep)
            buffer_format(cursor->out, "%s\n", line);
    }
}

static bool copy_value(struct block *block, enum filter_secrecy secrecy)
{
    struct filter_cursor *cursor = &block->cursor;
    const bool is_text_block = *cursor->at == '|' || *cursor->at == '>';
    if (!filter_value_copy(cursor, secrecy))
        return false;
    if (!filter_value_end_line(cursor))
        return false;
    if (is_text_block || secrecy != FILTER_PUBLIC)
        take_continuation_lines(block, secrecy == FILTER_PUBLIC);
    return true;
}

static bool copy_line(struct block *block)
{
    struct filter_cursor *cursor = &block->cursor;
    const char *line = cursor->at;
    const size_t indent = strspn(line, " ");
    cursor->at += indent;
    buffer_add(cursor->out, line, indent);
    /* A list may be indented no further than its key. */
    if (indent + is_indicator(cursor->at, "-") <= block->secret_column)
        block->secrecy = FILTER_PUBLIC;
    if (is_indicator(line, "---"))
        copy_word(cursor);
    while (is_indicator(cursor->at, "-")) {
        block->parent = (size_t)(cursor->at - line);
        copy_word(cursor);
    }
    if (is_indicator(cursor->at, "?")) /* The key and its value are then on separate lines. */
        return false;

    const size_t column = (size_t)(cursor->at - line);
    enum filter_secrecy secrecy = block->secrecy;
    if (filter_value_copy_key(cursor, false, &secrecy))
        block->parent = column;
    while (secrecy == FILTER_PUBLIC && (*cursor->at == '&' || *cursor->at == '!'))
        copy_word(cursor);
    if (!filter_value_end_line(cursor))
        return copy_value(block, secrecy);
    if (block->secrecy == FILTER_PUBLIC) {
        block->secrecy = secrecy;
        block->secret_column = column;
    }
    return true;
}

bool filter_yaml(struct reader text, const struct strings *variables, struct buffer *out)
{
    AUTO_FREE char *copy = filter_value_normalise(text);
    struct block block = {.cursor = {FILTER_YAML, copy, out, variables}};
    while (*block.cursor.at) {
        const char *content = block.cursor.at + strspn(block.cursor.at, " \t");
        if (*content == '#' || *content == '\n')
            block.cursor.at = content + strcspn(content, "\n") + 1;
        else if (!copy_line(&block))
            return false;
    }
    return true;
}
