/* A sleeping process that puts the terminal back in order when the supervisor ends or is killed. */
#pragma once

#include "launcher/terminal/modes.h"

#include <sys/types.h>
#include <termios.h>

/* Memory that both processes see. */
struct keeper_note {
    bool raw;
    struct termios saved;        /* while raw: the modes that were found */
    struct termios applied;      /* and those that we set */
    struct mode_changes changes; /* what the output so far may have changed */
};

struct keeper {
    pid_t pid;
    int lifeline;
    struct keeper_note *note;
};

/* `input` and `output` are the terminal's descriptors. */
struct keeper keeper_start(int input, int output);

/* Returns once the keeper has undone what the note holds. */
void keeper_stop(const struct keeper *keeper);
