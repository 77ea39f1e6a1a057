/* The --approval-command: a program outside the sandbox that answers in the user's place. */
#pragma once

#include "launcher/terminal/prompt.h"
#include "launcher/tools/subprocess.h"

struct approval_command {
    struct subprocess program;
    pid_t pid; /* while it runs */
};

/* Starts it, and returns a descriptor that becomes readable when it has ended, or -1. */
int approval_command_start(struct approval_command *approval_command,
                           const struct question *question, const char *run);

/* Waits for it, after killing it if asked, and returns its wait status. */
int approval_command_reap(struct approval_command *approval_command, bool kill_first);
