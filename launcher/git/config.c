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
    while (reader_skip(text, " ") || reader_skip(text, "\t"))
        continue;
}

/* Takes up to `end` or the end of the line, undoing quotes and escapes, and dropping a comment. */
static void take_value(struct reader *text, uint8_t end, struct buffer *out)
{
    size_t kept = 0;
    bool quoted = false;
    skip_blanks(text);
    for (uint8_t c; reader_u8(text, &c) && c != '\n' && (quoted || c != end);) {
        if (!quoted && (c == '#' || c == ';')) {
            reader_item(text, '\n');
            break;
        }
        if (c == '\\' && (reader_skip(text, "\n") || reader_skip(text, "\r\n")))
            continue;
        const bool escaped = c == '\\' && reader_u8(text, &c);
        if (escaped)
            c = c == 'n' ? '\n' : c == 't' ? '\t' : c;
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
