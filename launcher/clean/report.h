/* Prints what the state folder holds, and what `clean` frees of it. */
#pragma once

#include "launcher/clean/inventory.h"

struct report_total {
    size_t items;
    uint64_t bytes;
    uint64_t freed;
    bool is_partial;
};

/* Adds up the items with this outcome. */
struct report_total report_total_of(const struct inventory *inventory, enum item_outcome outcome);

/* Prints the size of each kind, what would be freed, and what is kept against expectation. */
void report_print_plan(const struct inventory *inventory, const char *state_folder);

void report_print_result(const struct inventory *inventory);

void report_print_json(const struct inventory *inventory, bool is_dry_run);
