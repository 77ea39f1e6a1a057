/*
 * What a container's init gets from the host, in one packet. The command and its variables travel
 * this way so that they are on no command line, and the engine does not record them.
 */
#pragma once

#include "launcher/backend/backend.h"
#include "launcher/backend/exec_request.h"

/* Both sides come from one build, so this travels as it is. */
struct init_settings {
    struct pty_request pty;
    bool is_terminal[STDERR_FILENO + 1]; /* the pty replaces this stream */
    sigset_t blocked_signals;
    sigset_t ignored_signals;
    mode_t umask;
    size_t rlimit_count;
    struct {
        int resource;
        struct rlimit limit;
    } rlimits[COUNT_OF(((struct limit_state *)NULL)->rlimits)];
    size_t variable_count;
};

struct init_setup {
    struct init_settings settings;
    struct strings variables;
    char *folder;
    struct strings command;
};

/* Sends the setup, with the command's three streams. Sets errno on failure. */
bool init_setup_send(int channel, const struct sandbox_spec *spec, struct packet_fds streams);

/* Waits for the setup, and makes its streams this process's own. A failure ends the process. */
struct init_setup init_setup_receive(int channel);
