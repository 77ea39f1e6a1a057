/* The part of `sbx-net why` that explains the `file` records of --trace files. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Adds `what` and `cause` to `out`, and `command` and `create` where they apply. */
void why_file_describe(const json_t *record, bool is_own_run, json_t *out);
