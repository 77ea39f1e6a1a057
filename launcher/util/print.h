/* Values as the tables for people show them. */
#pragma once

#include "common/error.h"
#include <inttypes.h>
#include <jansson.h>
#include <stdbool.h>

enum { CELLS_SIZE = 32 };

enum colour { COLOUR_NONE, COLOUR_RED, COLOUR_GREEN, COLOUR_YELLOW, COLOUR_DIM };

/* Tells whether stdout is a terminal, and NO_COLOR is not set. */
bool cells_want_colour(void);

/* Prints text with its control characters made visible, padded to `width` bytes. */
void cells_print(const char *text, int width, enum colour colour);

/* Such as "4.2 MB" and "1m 05s". */
void cells_bytes(uint64_t count, char out[CELLS_SIZE]);
void cells_duration(uint64_t ms, char out[CELLS_SIZE]);

/* A record's time, in the local zone. */
void cells_time(const char *time, char out[CELLS_SIZE]);

/* The start of a record's `command`, on one line. */
char *cells_command(const json_t *record);

/* Prints a value on one line, and releases it. */
void output_json(json_t *value);

/* Prints a line in which control characters are made visible. */
void output_line(const char *format, ...) PRINTF_LIKE(1, 2);
