#include "common/memory.h"

#include <stdarg.h>
#include <string.h>

void *memory_checked(void *pointer)
{
    if (!pointer)
        error_fatal("out of memory");
    return pointer;
}

void *memory_zeroed(size_t size)
{
    return memory_checked(calloc(1, size));
}

char *memory_string(const char *text)
{
    return memory_checked(strdup(text));
}

char *memory_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return memory_checked(length < 0 ? NULL : text);
}

char *memory_replaced(const char *text, const char *old, const char *new)
{
    size_t size = strlen(text) + 1;
    for (const char *found = strstr(text, old); found; found = strstr(found + strlen(old), old))
        size += strlen(new);
    char *copy = memory_zeroed(size);
    char *end = copy;
    for (const char *found = strstr(text, old); found; found = strstr(text, old)) {
        end = mempcpy(end, text, (size_t)(found - text));
        end = stpcpy(end, new);
        text = found + strlen(old);
    }
    stpcpy(end, text);
    return copy;
}

/* The capacity is not stored: it is always `count` rounded up to a power of two. */
void *memory_grow(void *array, size_t count, size_t item_size)
{
    if (count & (count - 1))
        return array;
    return memory_checked(reallocarray(array, count ? 2 * count : 1, item_size));
}

void memory_strings_add(struct strings *strings, const char *text)
{
    strings->items = memory_checked(reallocarray(strings->items, strings->count + 2, sizeof text));
    strings->items[strings->count++] = memory_string(text);
    strings->items[strings->count] = NULL;
}

void memory_strings_format(struct strings *strings, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    memory_strings_add(strings, memory_checked(length < 0 ? NULL : text));
    free(text);
}

void memory_strings_add_all(struct strings *strings, const struct strings *more)
{
    for (size_t i = 0; i < more->count; i++)
        memory_strings_add(strings, more->items[i]);
}

bool memory_strings_have(const struct strings *strings, const char *text)
{
    for (size_t i = 0; i < strings->count; i++) {
        if (strcmp(strings->items[i], text) == 0)
            return true;
    }
    return false;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void memory_strings_sort(struct strings *strings)
{
    if (strings->count > 0)
        qsort(strings->items, strings->count, sizeof *strings->items, compare_strings);
}

bool memory_strings_have_sorted(const struct strings *strings, const char *text)
{
    if (strings->count == 0)
        return false;
    return bsearch(&text, strings->items, strings->count, sizeof *strings->items, compare_strings);
}

void memory_strings_free(struct strings *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free(strings->items);
    *strings = (struct strings){0};
}
