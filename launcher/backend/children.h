/* What every init process does for its children: it reaps them, and signals the command. */
#pragma once

#include "common/message.h"
#include "launcher/backend/exec_jobs.h"

/* Blocks SIGCHLD, and returns a descriptor that reports it, or -1. */
int children_watch(void);

/*
 * Reaps the children that have ended, and reports on `supervisor` if the command has stopped.
 * Returns true once the command has ended, with the message about that in `exited`.
 */
bool children_reap(int signals, pid_t command, struct exec_jobs *jobs, int supervisor,
                   struct message *exited);

/* Delivers a message that is a signal. `command` may be 0, and `terminal`, the pty's slave, -1. */
void children_signal_command(pid_t command, int terminal, const struct message *message);
