/*
 * Init's work once the sandbox is built: starting the command, reaping children, forwarding
 * signals, and restoring overmounts.
 */
#pragma once

#include "launcher/backend/backend.h"
#include "launcher/backend/exec_jobs.h"
#include "launcher/backend/native/exec.h"
#include "launcher/backend/native/new_worktrees.h"
#include "launcher/backend/native/pid_file_masks.h"
#include "launcher/util/path_watch.h"

/*
 * How often init checks the overmounts while their folders change, or cannot be watched. A file
 * that is renamed on the host takes its mount along, and the mount table signals no change.
 */
enum { INIT_CHECK_MS = 1000 };

struct init {
    const struct sandbox_spec *spec;
    struct overmounts *overmounts; /* NULL without mounts */
    int terminal;                  /* the pty's slave, or -1 */
    int original_input;            /* the caller's stdin, if the command has a copy; else -1 */
    pid_t command;                 /* 0 until the command is started */
    struct exec_confinement confinement;
    struct exec_jobs jobs;
    struct pid_file_masks pid_file_masks;
    struct new_worktrees worktrees;
    struct path_watch folders; /* those that hold overmounts */
    bool is_watching;          /* `folders` has seen no change, so nothing needs polling */
};

/* Serves the supervisor until the command exits or the supervisor closes its channel. */
_Noreturn void init_run(struct init *init);
