/*
 * The commands that init starts for `sbx-net exec`.
 *
 * Each one enforces the first command's Landlock ruleset anew, and so gets a domain beside the
 * first command's. The kernel lets no process trace another domain or open its /proc/PID/fd, so the
 * first command cannot reach the streams of these.
 */
#pragma once

#include "launcher/backend/exec_request.h"
#include "launcher/backend/native/exec.h"

#include <poll.h>

struct exec_jobs {
    struct exec_job {
        pid_t pid;
        int channel; /* to the supervisor */
    } items[EXEC_MAX_COMMANDS];
    size_t count;
};

/* Starts the command that is requested on `channel`. The caller still closes `channel`. */
void exec_jobs_start(struct exec_jobs *jobs, const struct sandbox_spec *spec,
                     const struct exec_confinement *confinement, int channel);

/* Fills one item of `watched` for each job. */
void exec_jobs_watch(const struct exec_jobs *jobs, struct pollfd *watched);

/* Delivers the signals on the channels that poll() has marked. Call this before any job changes. */
void exec_jobs_serve(struct exec_jobs *jobs, const struct pollfd *watched);

/* Reports the end of a child of init, if that child is a job. */
void exec_jobs_report_exit(struct exec_jobs *jobs, pid_t pid, int wait_status);
