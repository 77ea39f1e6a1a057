/* A sleeping process that restores the terminal's modes if the supervisor is killed outright. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <termios.h>

/* Memory that both processes see. */
struct keeper_note {
    bool raw;
    struct termios saved;   /* while raw: the modes that were found */
    struct termios applied; /* and those that we set */
};

struct keeper {
    pid_t pid;
    int lifeline;
    struct keeper_note *note;
};

struct keeper keeper_start(int terminal);
void keeper_stop(const struct keeper *keeper);
