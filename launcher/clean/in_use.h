/* Tells which items are needed by a run that is live, or whose review is not finished. */
#pragma once

#include "launcher/clean/inventory.h"

struct in_use {
    struct strings runs;
    struct strings projects; /* by the names of their owners */
};

#define AUTO_IN_USE __attribute__((cleanup(in_use_free)))

bool in_use_find(const struct xdg_dirs *xdg, struct in_use *out, struct error *error);

/* Any run may need an item whose project is not known, and any agent's state. */
bool in_use_covers(const struct in_use *in_use, const struct item *item);

void in_use_free(struct in_use *in_use);
