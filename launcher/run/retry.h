/* --offer-retry: after a failure with refusals, asks whether to run the command again with less in
 * its way. */
#pragma once

#include "launcher/run/run.h"

/* Asks if there is cause and a terminal, and logs the answer. Returns the options to add; none
 * means no. */
struct strings retry_offer(const struct run *run, int status);
