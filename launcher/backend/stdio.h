/* Makes the three standard streams, the only descriptors that the command inherits, safe. */
#pragma once

#include "common/error.h"

/* Opens /dev/null on each closed stream. Call this first, or the log could take its number. */
void stdio_open_closed(void);

/* Refuses a stream that would lead out of the sandbox. */
bool stdio_check(struct error *error);

/* Tells whether a stream is a file or device that its holder could change in unintended ways. */
bool stdio_needs_protection(int fd);

/*
 * Reopens a file on stdin, and a device on any stream, through the host's mounts, which must be
 * read-only by now. Returns a duplicate of the original stdin if stdin was replaced, or else -1.
 */
int stdio_reopen(void);

/*
 * Gives this process a process group of its own, in the foreground of `terminal` unless that is -1.
 * A failure sets errno.
 */
bool stdio_take_foreground(int terminal);

/* Tells whether all three of this process's standard streams are terminals. */
bool stdio_has_only_terminals(void);
