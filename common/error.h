/* Errors that travel up to a caller, and messages for the user. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* The exit status when sbx-net itself fails. */
enum { ERROR_EXIT_STATUS = 125 };

struct error {
    char text[2048];
};

/* Fills `error`, unless it is NULL. The format may use %m. */
void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Fills `error` and yields false, for `return error_set(error, ...)`. */
#define error_set(...) (error_format(__VA_ARGS__), false)

/* Puts more text in front of what `error` holds. */
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints "sbx-net: " and the message on stderr, with control characters made visible. */
void error_report(const char *format, ...) PRINTF_LIKE(1, 2);

/* Reports, then ends this process with ERROR_EXIT_STATUS. */
_Noreturn void error_fatal(const char *format, ...) PRINTF_LIKE(1, 2);
