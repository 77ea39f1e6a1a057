/* A queue of bytes. An empty queue holds no memory. */
#pragma once

#include "common/error.h"
#include "common/reader.h"

struct buffer {
    char *memory;
    size_t start;
    size_t length;
    size_t capacity;
};

#define AUTO_BUFFER __attribute__((cleanup(buffer_free)))

/* The queued bytes, valid until the buffer next changes. */
struct reader buffer_bytes(const struct buffer *buffer);

/* Makes room for `extra` more bytes, and returns the end of the queue. */
char *buffer_reserve(struct buffer *buffer, size_t extra);

void buffer_add(struct buffer *buffer, const void *bytes, size_t length);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Appends the rest of a file. Fails with errno set, which is EFBIG for more than `limit` bytes. */
bool buffer_read_file(struct buffer *buffer, int fd, size_t limit);

/* Drops `count` bytes from the front. */
void buffer_drop(struct buffer *buffer, size_t count);

/* Shrinks the allocation if the queued bytes fill only a small part of it. */
void buffer_trim(struct buffer *buffer);

void buffer_free(struct buffer *buffer);

/* Returns a buffer that buffer_read_file with this limit does not move, so it leaves no copy. */
struct buffer buffer_for_secret(size_t limit);

/* Overwrites the buffer's memory, and frees it. */
void buffer_erase(struct buffer *buffer);

#define AUTO_ERASED_BUFFER __attribute__((cleanup(buffer_erase)))
