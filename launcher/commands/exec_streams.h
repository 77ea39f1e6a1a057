/*
 * Chooses the standard streams for a command of `sbx-net exec`. A private pty stands in for the
 * terminal. A file or device that the command could change through its descriptor stays outside,
 * and a child process copies between it and a pipe.
 */
#pragma once

#include "launcher/backend/exec_request.h"

struct exec_streams {
    struct packet_fds fds; /* the three for the command */
    pid_t feeder;          /* the child that copies stdin, or 0 */
    int input_pipe;        /* with a feeder, the command's end of that pipe */
};

/* `terminal` is the pty's slave, or -1. A failure ends the process. */
struct exec_streams exec_streams_open(int terminal);

/* Stops the feeder, and moves stdin back to where the command stopped reading. */
void exec_streams_finish(const struct exec_streams *streams);
