/* Puts the questions of all live runs to the user, on a terminal of their own. */
#pragma once

#include "launcher/util/xdg.h"

/* Goes on until the user leaves. */
bool approve_interactive(const struct xdg_dirs *xdg, struct error *error);
