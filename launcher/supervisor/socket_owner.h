/* Finds which program in the sandbox has a connection. It names itself, so this is only a hint. */
#pragma once

#include "launcher/terminal/prompt.h"

#include <sys/types.h>

/* `port` is the connection's own. Gives an empty name if the program is not found quickly. */
void socket_owner_find(pid_t init, uint16_t port, char out[PROMPT_PROGRAM_SIZE]);
