/* The last steps before the command runs, taken in its own process. */
#pragma once

#include "launcher/backend/backend.h"

enum { EXEC_CANNOT_EXECUTE = 126, EXEC_NOT_FOUND = 127 };

/*
 * Confines this process, and executes the command. `terminal` is the pty's slave or -1, and
 * `filter` is a file with the compiled seccomp filter.
 */
_Noreturn void exec_command(const struct sandbox_spec *spec, int terminal, int filter);

/* Reports why an exec has just failed, and exits as a shell would. `suffix` follows "not found". */
_Noreturn void exec_report_failure(const char *name, const char *suffix);
