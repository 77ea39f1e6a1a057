/* What `explain` finds about a path or a variable, in the form that its --json prints. */
#pragma once

#include "launcher/fs/access.h"
#include "launcher/run/sandbox.h"

#include <jansson.h>

json_t *finding_of_path(const char *path, const struct path_access *access);

/* No value is given, since the variables that people ask about are mostly keys. */
json_t *finding_of_variable(const struct settings *settings, const struct run_sandbox *sandbox,
                            const char *name);

/* Tells whether the command gets the host's file, or a variable of that name. */
bool finding_is_in_reach(const json_t *finding);
