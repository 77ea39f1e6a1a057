/*
 * Reviews the paths that fs/protect_rules covers. A change is kept if it matches a commit from
 * before the run. Any other is shown to the user or, with nobody to ask, kept or put back.
 *
 *   protect_files    reads the protected files, at the start and at the end
 *   protect_record   keeps the first reading in the journal
 *   protect_commits  looks for a version of a file in git's history
 *   protect_prompt   shows a diff, and asks
 *   protect_restore  puts a file back, and saves the other version
 */
#pragma once

#include "launcher/review/step.h"

/* Fails if the protected files are too many or too large to copy. */
bool protect_begin(const struct review_start *start, struct error *error);
bool protect_finish(const struct review_end *end, struct error *error);
