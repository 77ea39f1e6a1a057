/* Prints log entries as a table. The columns have fixed widths, so that rows can be streamed. */
#pragma once

#include "launcher/log/entry.h"

void table_print_heading(void);
void table_print_row(const struct log_entry *entry, bool coloured);

/* The table of --programs. */
void table_print_program_heading(void);
void table_print_program_row(const struct log_entry *entry, bool coloured);
