/* The three standard streams are all that the command inherits. These make them safe to hand on. */
#pragma once

#include "common/error.h"

#include <sys/ioctl.h>
#include <termios.h>

/* What the command's own terminal starts with. */
struct pty_request {
    bool wanted;
    bool has_modes;
    struct termios modes;
    struct winsize size;
};

/* Opens /dev/null on any closed stream. Call it first, or the log could get that number. */
void streams_fill(void);

/* Refuses a stream that would lead out of the sandbox. */
bool streams_check(struct error *error);

/*
 * Reopens a file on stdin, and any device, through the host's tree, which must be read-only by now.
 * Returns a copy of the original stdin if that was replaced, or else -1.
 */
int streams_reopen(void);

/*
 * Makes a pty, with this process as its session's leader, and puts it in place of each stream that
 * is a terminal. Returns the master, and the slave in `slave`.
 */
int streams_make_pty(const struct pty_request *request, int *slave);
