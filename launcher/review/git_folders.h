/* A step of the review. */
#pragma once

#include "launcher/review/step.h"

bool git_folders_begin(const struct review_start *start, struct error *error);
bool git_folders_finish(const struct review_end *end, struct error *error);
