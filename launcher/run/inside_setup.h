/* Makes `sbx-net` a command inside the sandbox, and tells it where its run listens. */
#pragma once

#include "launcher/run/run.h"

/* Adds our own executable and the proxy's port to the mount plan, if the sandbox can have them. */
bool inside_setup_plan(struct run *run, struct error *error);

/* Puts that executable's folder on the command's PATH, or else the port in a variable. */
void inside_setup_environment(const struct run *run, struct strings *environment);
