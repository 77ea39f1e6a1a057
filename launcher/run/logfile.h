/* Opens the file that a run's audit log goes to. */
#pragma once

#include "launcher/fs/grants.h"

/* Opens the --log file, or makes a new one for this run. Returns the descriptor, or -1. */
int logfile_open(const struct settings *settings, const struct xdg_dirs *xdg,
                 const struct grants *grants, const char *run, struct path *out,
                 struct error *error);
