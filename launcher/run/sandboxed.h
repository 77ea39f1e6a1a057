/* A run in the sandbox, from the last checks to the command's end. */
#pragma once

#include "launcher/run/run.h"

/* The grants must be resolved, and the back end chosen. If this fails, no command has started. */
bool sandboxed_run(struct run *run, struct error *error);
