/* A run in the sandbox, from the last checks to the command's end. */
#pragma once

#include "launcher/run/run.h"

/* The grants and the shields must be settled. Fails, having started no command, unless the run took
 * place. */
bool sandboxed_run(struct run *run, struct error *error);

/* With `require` all are taken for granted, and one that is missing stops the run at its own step.
 */
bool sandboxed_find_features(struct run *run, struct error *error);
