/* Plans the files of a sandboxed run. `explain` gets its answers from the same plan. */
#pragma once

#include "launcher/run/run.h"

/* Tells whether Landlock keeps the command from every socket file, so that none needs a mask. */
bool run_covers_all_sockets(const struct run *run);

/* Fills `run->view`. The log, the approval command and inspection must be prepared. */
bool run_plan_fs(struct run *run, struct error *error);

/* Adds the run's certificate authority, in PEM, to the plan of a run that inspects. */
void run_plan_ca(struct run *run, struct reader authority);

/* Does all of that from the layers and grants alone. Starts, creates and looks up nothing. */
bool run_preview_fs(struct run *run, struct error *error);
