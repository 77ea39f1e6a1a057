/*
 * Chooses the standard streams for a command that gets them over a socket. A private pty replaces
 * the terminal. A file or device that the command could change through its descriptor stays
 * outside, and a child process copies between it and a pipe.
 */
#pragma once

#include "launcher/backend/exec_request.h"

/* Only Landlock keeps a command from reading the file that its output is appended to. */
enum output_files { OUTPUT_FILES_PASSED, OUTPUT_FILES_COPIED };

struct exec_streams {
    struct packet_fds fds;            /* the three for the command */
    pid_t feeder;                     /* the child that copies stdin, or 0 */
    int input_pipe;                   /* with a feeder, the command's end of that pipe */
    pid_t writers[STDERR_FILENO + 1]; /* by stream, the child that copies output, or 0 */
};

/* `terminal` is the pty's slave, or -1. A failure ends the process. */
struct exec_streams exec_streams_open(int terminal, enum output_files output_files);

/* Stops the feeder, and moves stdin back to where the command stopped reading. */
void exec_streams_finish(const struct exec_streams *streams);

/* Waits until all output is copied. Every process that held the streams must have closed them. */
void exec_streams_flush(const struct exec_streams *streams);
