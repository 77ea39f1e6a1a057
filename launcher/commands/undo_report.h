/* What `undo` and `redo` print of their plan. */
#pragma once

#include "launcher/snapshot/undo.h"

/* Prints the steps, and what is left alone. Long lists are cut unless `is_whole`. */
bool undo_report_plan(const struct undo *undo, bool is_whole, struct error *error);

/* Names the paths that have changed since, on stderr. */
void undo_report_conflicts(const struct undo *undo, bool is_forced);
