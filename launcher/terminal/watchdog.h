/* A sleeping process that puts the terminal back in order when the supervisor ends or is killed. */
#pragma once

#include "launcher/terminal/modes.h"

#include <sys/types.h>
#include <termios.h>

/* Memory that both processes see. */
struct watchdog_state {
    bool raw;
    struct termios saved;        /* while raw: the modes that were found */
    struct termios applied;      /* and those that we set */
    struct mode_changes changes; /* what the output so far may have changed */
};

struct watchdog {
    pid_t pid;
    int parent_pipe;
    struct watchdog_state *state;
};

/* `input` and `output` are the terminal's descriptors. */
struct watchdog watchdog_start(int input, int output);

/* Returns once the keeper has undone what the note holds. */
void watchdog_stop(const struct watchdog *watchdog);
