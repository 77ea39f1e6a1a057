#include "launcher/git/config.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "launcher/util/path.h"

#include <ctype.h>

enum { MAX_SIZE = 16 * 1024 * 1024 };

static struct reader take_name(struct reader *text)
{
    size_t length = 0;
    while (length < text->length &&
           (isalnum((unsigned char)text->data[length]) || text->data[length] == '-'))
        length++;
    struct reader name = {"", 0};
    reader_take(text, length, &name);
    return name;
}

static void skip_blanks(struct reader *text)
{
    while (text->length > 0 && (*text->data == ' ' || *text->data == '\t'))
        reader_take(text, 1, NULL);
}

static bool skip_line_ending(struct reader *text)
{
    if (reader_skip(text, "\n"))
        return true;
    return reader_skip(text, "\r\n");
}

/* Reads the character after a backslash and decodes it. Fails at the end of the text. */
static bool take_escape(struct reader *text, uint8_t *out)
{
    if (!reader_u8(text, out))
        return false;
    if (*out == 'n')
        *out = '\n';
    else if (*out == 't')
        *out = '\t';
    return true;
}

/*
 * Reads a value up to `end` or the end of the line. Decodes quotes and escapes, and drops a comment
 * and trailing spaces.
 */
static void take_value(struct reader *text, uint8_t end, struct buffer *out)
{
    size_t kept = 0;
    bool quoted = false;
    skip_blanks(text);
    for (uint8_t c; reader_u8(text, &c);) {
        if (c == '\n' || (!quoted && c == end))
            break;
        if (!quoted && (c == '#' || c == ';')) {
            reader_item(text, '\n');
            break;
        }
        bool escaped = false;
        if (c == '\\') {
            if (skip_line_ending(text)) /* The value continues on the next line. */
                continue;
            escaped = take_escape(text, &c);
        }
        if (c == '"' && !escaped)
            quoted = !quoted;
        else
            buffer_add(out, &c, 1);
        if (quoted || escaped || !isspace(c))
            kept = out->length;
    }
    out->length = kept;
    buffer_add(out, "", 1);
}

void git_config_visit(const char *path, git_config_visitor *visit, void *context)
{
    AUTO_BUFFER struct buffer file = {0};
    if (!path_read_file(path, MAX_SIZE, &file))
        return;
    struct reader section = {"", 0};
    for (struct reader text = buffer_bytes(&file); text.length > 0;) {
        AUTO_BUFFER struct buffer value = {0};
        reader_skip(&text, "\xef\xbb\xbf");
        skip_blanks(&text);
        if (reader_skip(&text, "[")) {
            section = take_name(&text);
            take_value(&text, ']', &value);
            continue;
        }
        const struct reader name = take_name(&text);
        skip_blanks(&text);
        const bool assigns = reader_skip(&text, "=");
        take_value(&text, '\n', &value);
        if (!assigns)
            continue;
        AUTO_FREE char *key = memory_format("%.*s.%.*s", (int)section.length, section.data,
                                            (int)name.length, name.data);
        for (char *c = key; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        visit(key, value.memory, context);
    }
}
