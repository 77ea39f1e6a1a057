/* Warns of hidden files that the command can still read through git. */
#pragma once

#include "launcher/fs/grants.h"

/*
 * `tracked` lists the hidden files that the checkout's index has. If there are none, recent commits
 * are searched for the paths that the user hides.
 */
void git_history_warn(const struct grants *grants, const struct checkout *checkout,
                      const struct strings *tracked);
