/* The command's private pseudoterminal. */
#pragma once

#include <stdbool.h>
#include <sys/ioctl.h>
#include <termios.h>

/* What the command's own terminal starts with. */
struct pty_request {
    bool wanted;
    bool has_modes;
    struct termios modes;
    struct winsize size;
};

/*
 * Makes a pty, with this process as its session's leader, and puts it in place of each stream that
 * is a terminal. Returns the master, and the slave in `slave`.
 */
int pty_open(const struct pty_request *request, int *slave);
