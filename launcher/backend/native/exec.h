/* The last steps before the command runs, taken in its own process. */
#pragma once

#include "launcher/backend/backend.h"
#include "launcher/confine/landlock.h"

enum { EXEC_CANNOT_EXECUTE = 126, EXEC_NOT_FOUND = 127 };

/* What confines every command of a run. */
struct exec_confinement {
    int filter;              /* a file with the compiled seccomp filter */
    struct landlock ruleset; /* from landlock_rules_build(), if the run has Landlock */
};

/* Confines this process, and executes the command. */
_Noreturn void exec_command(const struct sandbox_spec *spec,
                            const struct exec_confinement *confinement);

/* Reports why an exec has just failed, and exits as a shell would. `suffix` follows "not found". */
_Noreturn void exec_report_failure(const char *name, const char *suffix);
