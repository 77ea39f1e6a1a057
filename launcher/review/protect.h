/* A step of the review. */
#pragma once

#include "launcher/review/step.h"

bool protect_begin(const struct review_start *start, struct error *error);
bool protect_finish(const struct review_end *end, struct error *error);
