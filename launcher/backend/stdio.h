/* The three standard streams are all that the command inherits. These make them safe to hand on. */
#pragma once

#include "common/error.h"

#include <sys/ioctl.h>
#include <termios.h>

/* Opens /dev/null on any closed stream. Call it first, or the log could get that number. */
void stdio_fill(void);

/* Refuses a stream that would lead out of the sandbox. */
bool stdio_check(struct error *error);

/*
 * Reopens a file on stdin, and any device, through the host's tree, which must be read-only by now.
 * Returns a copy of the original stdin if that was replaced, or else -1.
 */
int stdio_reopen(void);
