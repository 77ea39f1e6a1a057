/* The state of one run, and the steps that every kind of run has. A proxy on its own is one too. */
#pragma once

#include "launcher/fs/layout.h"
#include "launcher/run/tls_setup.h"
#include "launcher/supervisor/supervisor.h"

enum { RUN_DENIED_STATUS = 123, RUN_TIMEOUT_STATUS = 124 };

struct run {
    char name[AUDIT_RUN_SIZE];
    int64_t started_ms;
    struct config config;
    struct strings command;
    struct grants grants;
    struct upstream_route route;
    struct ruleset rules;
    char policy_hash[RULESET_HASH_SIZE];
    enum unlisted unlisted;
    struct approval_command approval_command;
    struct tls_setup tls_setup;
    struct path log;
    struct audit audit;
    struct syslog syslog;
    struct sandbox_features features;
    struct strings missing; /* the names of the layers that it lacks */
    struct subprocess engine;
    struct limit_state limit_state;
    struct layout layout;
    char *staging;
    struct strings changed; /* files that can run code outside */
    sigset_t signal_mask;   /* as the caller had it */
    struct supervisor supervisor;
};

/* Loads the rules, and finds the way out and the approval command. The grants must be resolved. */
bool run_prepare_gate(struct run *run, struct error *error);

/* Names the run, and opens its log. */
bool run_open_log(struct run *run, struct error *error);

/* Blocks signals, and forks the proxy, which takes its listeners from the channel that this
 * returns. */
int run_start_proxy(struct run *run, const struct address_range *clients, size_t client_count);

bool run_await_proxy(struct run *run, struct error *error);

/* Fills in what all `start` records have, and writes it. */
bool run_log_start(const struct run *run, struct audit_start record, struct error *error);

/* What `status` and `approve` show of this run. */
json_t *run_describe(const struct run *run);

/* Undoes a start that has failed, and says why. An empty `error` means that init has done so. */
void run_abandon(struct run *run, const struct error *error);

/* The status that the command's end stands for. */
int run_status(const struct run *run);

/* Names the limits that were hit, the refusals, and the sensitive files that changed. */
void run_summarise(const struct run *run);

/* Writes the `exit` record, and says what failed, if anything did. */
void run_close_log(struct run *run, int status);

void run_free(struct run *run);
