/*
 * Errors that are returned to a caller, and messages for the user.
 *
 * A function that can fail returns false and fills a `struct error`. Each caller may add context in
 * front, and the outermost one prints the text.
 *
 * The rest of common/ is what every other folder builds on:
 *   memory    allocation, string lists, and clean-up at the end of a scope
 *   reader    bounds-checked parsing of bytes
 *   buffer    a growing queue of bytes
 *   text      string helpers and escaping
 *   clock     time for deadlines and durations
 *   library   loading shared libraries on demand
 *   message   the packets that our processes send each other
 *   reason    the enums that both the rules and those packets use
 */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* The exit status when sbx-net itself fails. */
enum { ERROR_EXIT_STATUS = 125 };

struct error {
    char text[2048];
};

/* Fills `error`, which may be NULL. The format may use %m. */
void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Fills `error` and yields false, for `return error_set(error, ...)`. */
#define error_set(...) (error_format(__VA_ARGS__), false)

/* Puts more text in front of the text in `error`, which may be NULL. */
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints "sbx-net: " and the message on stderr, with control characters made visible. */
void error_report(const char *format, ...) PRINTF_LIKE(1, 2);

/* Prints like error_report, then ends this process with ERROR_EXIT_STATUS. */
_Noreturn void error_fatal(const char *format, ...) PRINTF_LIKE(1, 2);
