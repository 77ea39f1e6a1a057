/* Process 1 of a finished sandbox: starts the command, reaps, passes signals, and mends guards. */
#pragma once

#include "launcher/backend/backend.h"
#include "launcher/backend/native/overmounts.h"

/* A file renamed aside on the host keeps its mount, so the mount table does not tell of it. */
enum { INIT_CHECK_MS = 1000 };

struct init {
    const struct sandbox_spec *spec;
    struct overmounts *overmounts; /* NULL without mounts */
    int terminal;                  /* the pty's slave, or -1 */
    int original_input;            /* the caller's stdin, if the command has a copy; else -1 */
    pid_t command;
};

_Noreturn void init_run(struct init *init);
