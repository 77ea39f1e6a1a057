/*
 * One run, from loaded settings to the exit status. `sbx-net proxy` is a run with no command.
 *
 * A run has four parts, each with its own header: what was asked (config), the rules and the proxy
 * (network), the audit log (logfile) and the sandbox (sandbox). sandboxed.c and unsandboxed.c take
 * them through their steps, and plan_fs.c decides what the command sees. Only the steps that every
 * kind of run has are here. A function that needs one part takes that part, and not the whole.
 */
#pragma once

#include "launcher/review/review.h"
#include "launcher/run/logfile.h"
#include "launcher/run/network.h"
#include "launcher/run/sandbox.h"
#include "launcher/run/snapshots.h"
#include "launcher/supervisor/supervisor.h"
#include "launcher/trace/tracer.h"

enum { RUN_DENIED_STATUS = 123, RUN_TIMEOUT_STATUS = 124 };

struct run {
    struct run_config config;
    struct run_network network;
    struct run_log log;
    struct run_sandbox sandbox;
    struct run_result result;
    struct run_snapshots snapshots;
    struct journal journal;
    struct tracer tracer;
    struct strings changed; /* files that can make the host run code */
    sigset_t signal_mask;   /* as the caller had it */
};

/* Blocks signals, and returns the supervisor's arguments that every run with a proxy has. */
struct supervisor_args run_begin_supervising(struct run *run);

/* Fills in the fields that all `start` records have, and writes the record. */
bool run_log_start(const struct run *run, struct audit_start record, struct error *error);

/* What `status` and `approve` show of this run. */
json_t *run_describe(const struct run *run);

/* Undoes a start that has failed, and says why. An empty `error` means that init has said why. */
void run_abandon(struct run *run, const struct error *error);

/* The exit status for a run that took place. */
int run_status(const struct run *run);

/* Logs and prints the refusals, the changed files that can run code, and the limits hit. */
void run_summarise(const struct run *run);

/* Closes the log, and says what failed, if anything did. */
void run_finish(struct run *run, int status);

void run_free(struct run *run);
