/* The command's private pseudoterminal. */
#pragma once

#include <stdbool.h>
#include <sys/ioctl.h>
#include <termios.h>

/* The initial settings of the command's pty. */
struct pty_request {
    bool wanted;
    bool has_modes;
    struct termios modes;
    struct winsize size;
};

/* Returns the master of a new pty, and the slave in `slave`. A failure ends the process. */
int pty_create(const struct pty_request *request, int *slave);

/*
 * Makes a pty the controlling terminal of this process, which must be a session leader, and puts
 * the pty in place of each standard stream that is a terminal. Returns the master, and the slave in
 * `slave`. A failure ends the process.
 */
int pty_open(const struct pty_request *request, int *slave);
