/* Records as the rows of a table. The columns have fixed widths, so that it can stream. */
#pragma once

#include "launcher/log/entry.h"

void table_print_heading(void);
void table_print_row(const struct log_entry *entry, bool coloured);
