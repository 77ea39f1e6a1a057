/* Prints a report as one JSON object. docs/undo.md lists the fields. */
#pragma once

#include "launcher/diff/report.h"

/* `state` is "ended", "live" or "killed". */
bool diff_json_print(const struct report *report, const char *state, struct error *error);
