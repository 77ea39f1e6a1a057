/* The short forms of a report: --name-status, --stat, git folders and skipped paths. */
#pragma once

#include "launcher/diff/report.h"

void summary_print_name_status(const struct report *report);

/* Prints as `git diff --stat` does on a terminal of `columns`. */
bool summary_print_stat(const struct report *report, int columns, bool has_colour,
                        struct error *error);

/* Prints each event of each git folder on a line that starts with `prefix`. */
void summary_print_git(const struct report *report, FILE *stream, const char *prefix);

/* Names the first few skipped paths on a line that starts with `prefix`, if there are any. */
void summary_print_skipped(const struct report *report, FILE *stream, const char *prefix);
