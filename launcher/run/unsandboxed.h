/* A run with no sandbox. It is still announced and logged, and its limits hold. */
#pragma once

#include "launcher/run/run.h"

/* Returns the command's real path, to be freed, if it is an --unsandboxed program; else NULL. */
char *unsandboxed_find_exemption(const struct grants *grants, const char *command);

/* `exempt` is such a path, or NULL if enforcement is off. Fails only before the command starts. */
bool unsandboxed_run(struct run *run, const char *exempt, struct error *error);
