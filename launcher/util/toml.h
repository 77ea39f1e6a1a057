/* Reads one value from another tool's TOML file. The rest of the file is skipped, not validated. */
#pragma once

#include "common/memory.h"
#include "common/reader.h"

/*
 * Returns the value of a key that stands before the first table, or NULL. A string comes without
 * its quotes, and with its escapes as written. The caller frees the result.
 */
char *toml_top_level_value(struct reader text, const char *key);
