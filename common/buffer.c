#include "common/buffer.h"

#include "common/memory.h"

#include <stdarg.h>
#include <sys/stat.h>

enum { MIN_CAPACITY = 512, READ_SIZE = 16 * 1024 };

struct reader buffer_bytes(const struct buffer *buffer)
{
    return (struct reader){buffer->memory ? buffer->memory + buffer->start : "", buffer->length};
}

char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (buffer->start > 0 && buffer->start + buffer->length + extra > buffer->capacity) {
        memmove(buffer->memory, buffer->memory + buffer->start, buffer->length);
        buffer->start = 0;
    }
    if (!buffer->memory || buffer->length + extra > buffer->capacity) {
        buffer->capacity = 2 * buffer->length + (extra > MIN_CAPACITY ? extra : MIN_CAPACITY);
        buffer->memory = memory_checked(realloc(buffer->memory, buffer->capacity));
    }
    return buffer->memory + buffer->start + buffer->length;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
    if (length == 0)
        return;
    memcpy(buffer_reserve(buffer, length), bytes, length);
    buffer->length += length;
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    buffer_add(buffer, memory_checked(length < 0 ? NULL : text), (size_t)length);
    free(text);
}

/* Growing in steps would copy the start of a large file several times. */
static void reserve_for_file(struct buffer *buffer, int fd, size_t limit)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return;
    if (status.st_size > READ_SIZE && (uintmax_t)status.st_size <= limit)
        buffer_reserve(buffer, (size_t)status.st_size);
}

bool buffer_read_file(struct buffer *buffer, int fd, size_t limit)
{
    for (size_t total = 0; total <= limit;) {
        const ssize_t count = read(fd, buffer_reserve(buffer, READ_SIZE), READ_SIZE);
        if (count <= 0)
            return count == 0;
        buffer->length += (size_t)count;
        total += (size_t)count;
        if (total == READ_SIZE)
            reserve_for_file(buffer, fd, limit);
    }
    errno = EFBIG;
    return false;
}

void buffer_drop(struct buffer *buffer, size_t count)
{
    buffer->start += count;
    buffer->length -= count;
    if (buffer->length == 0)
        buffer_free(buffer);
}

void buffer_trim(struct buffer *buffer)
{
    if (buffer->capacity <= 4 * buffer->length + READ_SIZE)
        return;
    struct buffer smaller = {0};
    buffer_add(&smaller, buffer_bytes(buffer).data, buffer->length);
    buffer_free(buffer);
    *buffer = smaller;
}

struct buffer buffer_for_secret(size_t limit)
{
    struct buffer buffer = {0};
    buffer_reserve(&buffer, limit + READ_SIZE);
    return buffer;
}

void buffer_erase(struct buffer *buffer)
{
    if (buffer->memory)
        explicit_bzero(buffer->memory, buffer->start + buffer->length);
    buffer_free(buffer);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->memory);
    *buffer = (struct buffer){0};
}
