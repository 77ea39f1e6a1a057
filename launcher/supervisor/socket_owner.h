/* Finds the sandboxed program that owns a socket. A program can set its name, so this is a hint. */
#pragma once

#include "launcher/terminal/prompt.h"

#include <sys/types.h>

/* `port` is the client's local TCP port. `out` is empty if the program is not found quickly. */
void socket_owner_find(pid_t init, uint16_t port, char out[PROMPT_PROGRAM_SIZE]);
