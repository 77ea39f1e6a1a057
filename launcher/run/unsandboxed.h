/* A run with no sandbox. It is still announced and logged, and its limits hold. */
#pragma once

#include "launcher/run/run.h"

/* The real path of the command, if it is itself an --unsandboxed program; else NULL. To be freed.
 */
char *unsandboxed_find_exemption(const struct grants *grants, const char *command);

/* `exempt` is such a path, or NULL if enforcement is off. Fails only before the command starts. */
bool unsandboxed_run(struct run *run, const char *exempt, struct error *error);
