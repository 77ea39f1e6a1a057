/*
 * Names the keys that were set in the host's own git config during a run. When the host's git
 * replaces that file, a waiting command can write to it, or to git's lock file. Such a key cannot
 * be told from one of the user's, so it is named and left in place.
 */
#pragma once

#include "launcher/review/step.h"

bool git_host_config_begin(const struct review_start *start, struct error *error);
bool git_host_config_finish(const struct review_end *end, struct error *error);
