/*
 * One config file of git's as a table, which can be compared, merged and written back. A table is a
 * JSON object that maps each key to the array of its values. A key with no `=` has the value null.
 * Keys and values are bytes, and need not be UTF-8.
 */
#pragma once

#include "common/buffer.h"

#include <jansson.h>

/* Returns NULL if the text has a mistake, or is too large. */
json_t *config_table_parse(struct reader text);

/* Tells whether both tables give the key the same values, or both lack it. */
bool config_table_agree(const json_t *a, const json_t *b, const char *key);

/* Returns the key's value if it has exactly one, and otherwise NULL. */
const char *config_table_single(const json_t *table, const char *key);

/* Returns the changes that turn `from` into `to`: a table in which a removed key has no values. */
json_t *config_table_changes(json_t *from, json_t *to);

/*
 * Returns the changes from `base` to `ours`, as they apply to `theirs`, which also comes from
 * `base`. If both sides changed a list, each side's additions and removals count. If both changed a
 * single value, theirs stays, and `has_conflict` is set.
 */
json_t *config_table_merge(json_t *base, json_t *ours, const json_t *theirs, bool *has_conflict);

/*
 * Fills the empty `out` with `text`, with the changes made, and with its comments and other lines
 * as they were. Fails unless the result reads as intended.
 */
bool config_table_edit(struct reader text, json_t *changes, struct buffer *out);
