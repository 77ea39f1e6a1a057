/* The allowlist lines that a run needed and did not have. */
#pragma once

#include "launcher/log/entry.h"

enum { SUGGEST_MAX_RULES = 100000 };

/* Adds the entry's rule, if it has one, to the keys of `rules`. Fails if there is no room. */
bool suggest_add(json_t *rules, const struct log_entry *entry);
