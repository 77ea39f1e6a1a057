/* Plans the files of a sandboxed run. `explain` gets its answers from the same plan. */
#pragma once

#include "launcher/run/network.h"
#include "launcher/run/sandbox.h"

/* Fills `sandbox->layout`. `network` must be prepared. `log` is the resolved --log file, if any. */
bool run_plan_fs(struct run_sandbox *sandbox, const struct run_config *config,
                 const struct run_network *network, const char *log, struct error *error);

/* Adds the run's certificate authority, in PEM, to the plan of a run that inspects. */
void run_plan_ca(struct run_sandbox *sandbox, const struct run_config *config,
                 const struct run_network *network, struct reader certificate);

/* Does both for a query, and fills `network` as far as they need. It starts and creates nothing. */
bool run_preview_fs(struct run_sandbox *sandbox, const struct run_config *config,
                    struct run_network *network, struct error *error);
