/* Starts the user's browser on the host. */
#pragma once

#include "launcher/fs/grants.h"

/*
 * Starts the first usable program of $BROWSER, or else xdg-open, and returns its process ID, or -1.
 * The program outlives the run.
 */
pid_t browser_start(const struct grants *grants, const char *url, struct error *error);
