/* The interactive mode of `sbx-net approve`: asks the questions of all live runs on a terminal. */
#pragma once

#include "launcher/util/xdg.h"

/* Runs until the user quits. Fails if there is no terminal, or the runs cannot be listed. */
bool approve_interactive(const struct xdg_dirs *xdg, struct error *error);
