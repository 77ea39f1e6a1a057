/* Allocation that ends the process when memory runs out, and clean-up at the end of a scope. */
#pragma once

#include "common/error.h"

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns an allocator's result, or ends the process if the result is NULL. */
void *memory_checked(void *pointer) __attribute__((returns_nonnull));

void *memory_zeroed(size_t size) __attribute__((returns_nonnull));
char *memory_string(const char *text) __attribute__((returns_nonnull));
char *memory_format(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

/* Returns a copy of `text` with every `old` replaced by `new`. `old` must not be empty. */
char *memory_replaced(const char *text, const char *old, const char *new)
    __attribute__((returns_nonnull));

/* Makes room for one more item in an array of `count` that only ever grows through this call. */
void *memory_grow(void *array, size_t count, size_t item_size) __attribute__((returns_nonnull));

/* Appends a value to an array that memory_grow manages. */
#define MEMORY_APPEND(array, count, ...)                          \
    do {                                                          \
        (array) = memory_grow((array), (count), sizeof *(array)); \
        (array)[(count)] = (__VA_ARGS__);                         \
        (count)++;                                                \
    } while (0)

/* A list that owns its strings. */
struct strings {
    char **items; /* NULL-terminated, unless the list is empty */
    size_t count;
};

void memory_strings_add(struct strings *strings, const char *text);
void memory_strings_format(struct strings *strings, const char *format, ...) PRINTF_LIKE(2, 3);
void memory_strings_add_all(struct strings *strings, const struct strings *more);
bool memory_strings_have(const struct strings *strings, const char *text);
void memory_strings_sort(struct strings *strings);
bool memory_strings_have_sorted(const struct strings *strings, const char *text);
void memory_strings_free(struct strings *strings);

#define AUTO_FREE __attribute__((cleanup(memory_auto_free)))
#define AUTO_CLOSE __attribute__((cleanup(memory_auto_close)))
#define AUTO_FCLOSE __attribute__((cleanup(memory_auto_fclose)))
#define AUTO_STRINGS __attribute__((cleanup(memory_strings_free)))

static inline void memory_auto_free(const void *variable)
{
    free(*(void *const *)variable);
}

/* Ignores a negative descriptor, and preserves errno. */
static inline void memory_auto_close(const int *fd)
{
    const int saved = errno;
    if (*fd >= 0)
        close(*fd);
    errno = saved;
}

static inline void memory_auto_fclose(FILE *const *file)
{
    if (*file)
        fclose(*file);
}
