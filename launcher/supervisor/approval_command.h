/* The --approval-command: a program outside the sandbox that answers in the user's place. */
#pragma once

#include "launcher/terminal/prompt.h"
#include "launcher/tools/subprocess.h"

struct delegate {
    struct program program;
    pid_t pid; /* while it runs */
};

/* Starts it, and returns a descriptor that becomes readable when it has ended, or -1. */
int delegate_start(struct delegate *delegate, const struct question *question, const char *run);

/* Waits for it, after killing it if asked, and returns its wait status. */
int delegate_reap(struct delegate *delegate, bool kill_first);
