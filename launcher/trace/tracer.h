/*
 * The tracer, a process that only a run with --trace has. Chosen system calls of the command wait
 * until the tracer has looked at their arguments, and then always continue. The command can change
 * those arguments meanwhile, so no decision may rest on what the tracer sees.
 *
 *   tracer       starts and ends the process, and runs its loop
 *   calls        handles one system call
 *   tracee       reads the calling thread's memory and state
 *   inner_path   looks up a path among the sandbox's mounts
 *   programs     logs started programs, with `mask` for their secrets
 *   files        logs refused file access, with `file_report` for the exit summary
 */
#pragma once

#include "audit/audit.h"
#include "launcher/confine/features.h"
#include "launcher/confine/trace_hook.h"
#include "launcher/fs/layout.h"
#include "proxy/inspect/secrets.h"

struct tracer_settings {
    const struct audit *audit;
    const struct grants *grants;
    const struct layout *layout;
    const struct secrets *secrets;
    const struct strings *environment; /* the command's */
};

/* All zero in a run that is not traced. */
struct tracer {
    pid_t pid;
    int channel;          /* to the supervisor; readable only once the tracer has ended */
    int report_file;      /* where the tracer leaves its part of the exit summary */
    struct buffer report; /* that text, after tracer_finish */
};

/* Fails if this machine does not let the command be traced. */
bool tracer_check(const struct sandbox_features *available, struct error *error);

/* Forks the tracer. The caller passes on, and then closes, the channels in `hook` and `proxy`. */
void tracer_start(struct tracer *tracer, const struct tracer_settings *settings,
                  struct trace_hook *hook, int *proxy);

/* Ends the tracer, once the command's processes are gone. Fails if the tracer had failed. */
bool tracer_finish(struct tracer *tracer, struct error *error);

void tracer_print_report(const struct tracer *tracer);

void tracer_free(struct tracer *tracer);
