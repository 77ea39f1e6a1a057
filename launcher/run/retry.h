/* --offer-retry: after a failure with refusals, offers to run again with fewer restrictions. */
#pragma once

#include "launcher/run/run.h"

/*
 * Asks the user, if a retry could help and there is a terminal, and logs the answer. Returns the
 * options to add for the retry. An empty list means no retry.
 */
struct strings retry_offer(const struct run *run, int status);
