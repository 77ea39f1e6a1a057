/* Formats and prints values for tables and for JSON output. */
#pragma once

#include "common/error.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdbool.h>

enum { PRINT_CELL_SIZE = 32 };

enum colour {
    COLOUR_NONE,
    COLOUR_RED,
    COLOUR_GREEN,
    COLOUR_YELLOW,
    COLOUR_DIM,
    COLOUR_BOLD,
    COLOUR_CYAN
};

#define PRINT_COLOUR_RESET "\033[m"

/* Returns the escape sequence that starts a colour. */
const char *print_colour_code(enum colour colour);

/* Tells whether stdout is a terminal, and NO_COLOR is not set. */
bool print_wants_colour(void);

/* Prints text with its control characters made visible, padded to `width` bytes. */
void print_padded(const char *text, int width, enum colour colour);

/* These two produce text such as "4.2 MB" and "1m 05s". */
void print_format_bytes(uint64_t count, char out[PRINT_CELL_SIZE]);
void print_format_duration(uint64_t ms, char out[PRINT_CELL_SIZE]);

/* Formats a log record's time in the local zone, or as "?" if the time is invalid. */
void print_format_time(const char *time, char out[PRINT_CELL_SIZE]);

/* Returns the start of a log record's `command` as one line, for the caller to free. */
char *print_format_command(const json_t *record);

/* Prints a value on one line, and releases it. */
void print_json(json_t *value);

/* Prints a line in which control characters are made visible. */
void print_line(const char *format, ...) PRINTF_LIKE(1, 2);
