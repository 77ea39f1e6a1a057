/* What the commands that report have in common. */
#pragma once

#include "launcher/util/options.h"

#include <jansson.h>

/* The --json option. Its target is a bool. */
extern const struct option_spec OUTPUT_OPTIONS[];

/* Prints a value on one line, and releases it. */
void output_json(json_t *value);

/* Prints a line in which control characters are made visible. */
void output_line(const char *format, ...) PRINTF_LIKE(1, 2);

/* Reports an error, and returns the status for bad input. */
int output_failure(const struct error *error);
