/* The commands that an init process starts for `sbx-net exec`. */
#pragma once

#include "launcher/backend/exec_request.h"

#include <poll.h>

struct exec_jobs {
    struct exec_job {
        pid_t pid;
        int channel; /* to the supervisor */
    } items[EXEC_MAX_COMMANDS];
    size_t count;
};

/* Confines this process and executes the request's command. It does not return. */
typedef void exec_jobs_main(const void *context, const struct exec_request *request);

/* Starts the command that is requested on `channel`. The caller still closes `channel`. */
void exec_jobs_start(struct exec_jobs *jobs, int channel, exec_jobs_main *run, const void *context);

/* Fills one item of `watched` for each job. */
void exec_jobs_watch(const struct exec_jobs *jobs, struct pollfd *watched);

/* Delivers the signals on the channels that poll() has marked. Call this before any job changes. */
void exec_jobs_serve(struct exec_jobs *jobs, const struct pollfd *watched);

/* Reports the end of a child of init, if that child is a job. */
void exec_jobs_report_exit(struct exec_jobs *jobs, pid_t pid, int wait_status);
