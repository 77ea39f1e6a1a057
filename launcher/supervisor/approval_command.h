/* The --approval-command: a program outside the sandbox that answers in the user's place. */
#pragma once

#include "launcher/terminal/prompt.h"
#include "launcher/tools/subprocess.h"

struct approval_command {
    struct subprocess program;
    pid_t pid; /* while it runs */
};

/* Starts the program. Returns a pidfd, which becomes readable when it exits, or -1. */
int approval_command_start(struct approval_command *approval_command,
                           const struct question *question, const char *run);

/* Returns the program's wait status. `kill_first` kills the program and its process group. */
int approval_command_reap(struct approval_command *approval_command, bool kill_first);
