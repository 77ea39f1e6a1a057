/* A sleeping process that restores the terminal when the supervisor ends or is killed. */
#pragma once

#include "launcher/terminal/modes.h"

#include <sys/types.h>
#include <termios.h>

/* What the watchdog has to restore, in memory that it shares with the supervisor. */
struct watchdog_state {
    bool raw;
    struct termios saved;        /* while raw: the original modes */
    struct termios applied;      /* while raw: the modes that the supervisor set */
    struct mode_changes changes; /* what the output so far may have changed */
};

struct watchdog {
    pid_t pid;
    int parent_pipe; /* closing this end wakes the watchdog */
    struct watchdog_state *state;
};

/* Forks the watchdog. `input` and `output` are the terminal's descriptors. */
struct watchdog watchdog_start(int input, int output);

/* Wakes the watchdog, and waits until it has restored the terminal and exited. */
void watchdog_stop(const struct watchdog *watchdog);
