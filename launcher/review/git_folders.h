/*
 * A step of the review: makes the git folders that a run created or redirected harmless.
 *
 * Any path in a working tree is a submodule in some commit that the host may come to check out. So
 * the trees are searched for every `.git` at the end of the run, and a file's ctime tells whether
 * it changed. Nothing is searched at the start.
 *
 *   git_baseline  what is recorded at the start
 *   git_scan      listing, removing and replacing files, with the originals kept
 *   git_clean     the rules for config, hooks, state files and the index
 */
#pragma once

#include "launcher/review/step.h"

bool git_folders_begin(const struct review_start *start, struct error *error);
bool git_folders_finish(const struct review_end *end, struct error *error);
