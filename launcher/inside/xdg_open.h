/* sbx-net under the name xdg-open, inside a run: hands a link to the run's supervisor. */
#pragma once

#include "launcher/inside/protocol.h"

#define XDG_OPEN_NAME "xdg-open"
#define XDG_OPEN_PROGRAM INSIDE_BIN "/" XDG_OPEN_NAME

/* Returns 0 as soon as the link waits for the user, or else a status of the real xdg-open. */
int xdg_open_main(char *const *arguments);
