#include "allowlist/file.h"

#include "common/memory.h"

#include <fcntl.h>

enum { MAX_QUOTED = 80 };

/* Fills `error` from errno, preserves errno, and returns false. */
static bool read_failed(const char *path, struct error *error)
{
    const int cause = errno;
    if (cause == EFBIG)
        error_format(error, "%s: an allowlist has at most %d MiB", path, FILE_MAX_SIZE >> 20);
    else
        error_format(error, "cannot read the allowlist %s: %m", path);
    errno = cause;
    return false;
}

bool file_read(const char *path, struct buffer *text, struct error *error)
{
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return read_failed(path, error);
    if (!buffer_read_file(text, fd, FILE_MAX_SIZE))
        return read_failed(path, error);
    const struct reader bytes = buffer_bytes(text);
    errno = EILSEQ;
    if (reader_starts_with(bytes, "\xff\xfe") || reader_starts_with(bytes, "\xfe\xff") ||
        reader_contains(bytes, '\0'))
        return error_set(error, "%s: the file is UTF-16 or has NUL bytes; save it as UTF-8", path);
    return true;
}

struct reader file_next_line(struct reader *text)
{
    size_t length = 0;
    while (length < text->length && text->data[length] != '\n' && text->data[length] != '\r')
        length++;
    struct reader line = {0};
    reader_take(text, length, &line);
    reader_skip(text, "\r");
    reader_skip(text, "\n");
    return line;
}

/* Puts the line's location and text in front of the cause in `error`, and returns false. */
static bool line_failed(struct reader line, const char *source, unsigned number,
                        struct error *error)
{
    line = reader_trimmed(line);
    error_prefix(error, "%s:%u: '%.*s%s': ", source, number,
                 (int)(line.length < MAX_QUOTED ? line.length : MAX_QUOTED), line.data,
                 line.length > MAX_QUOTED ? "..." : "");
    return false;
}

const char *file_line_ending(struct reader text)
{
    const struct reader line = file_next_line(&text);
    const char *end = line.data + line.length;
    if (text.data - end == 2)
        return "\r\n";
    if (text.data > end && *end == '\r')
        return "\r";
    return "\n";
}

bool file_add_line(struct policy *policy, struct reader line, const char *source, unsigned number,
                   struct error *error)
{
    struct rule rule;
    if (!rule_parse(line, false, &rule, error))
        return line_failed(line, source, number, error);
    if (!policy_add(policy, &rule, source, number, error))
        return line_failed(line, source, number, error);
    return true;
}

bool file_add_text(struct policy *policy, struct reader text, const char *source,
                   struct error *error)
{
    for (unsigned number = 1; text.length > 0; number++) {
        if (!file_add_line(policy, file_next_line(&text), source, number, error))
            return false;
    }
    return true;
}
