/*
 * Gives a container the sbx-net program, for `why` and `xdg-open`. An image may have another libc,
 * so the program comes with the host's loader and libraries, and a script starts it through those.
 */
#pragma once

#include "common/error.h"

#include <stdint.h>

/* Makes `folder`, with what the container is to find in INSIDE_BIN. */
bool inside_program_stage(const char *folder, uint16_t proxy_port, struct error *error);
