/* Settles which layers a run has. */
#pragma once

#include "launcher/run/run.h"

/* With `require` all are taken for granted, and one that is missing stops the run at its own step.
 */
bool enforcement_find_shields(struct run *run, struct error *error);
