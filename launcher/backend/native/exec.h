/* The last steps before the command runs, taken in its own process. */
#pragma once

#include "launcher/backend/backend.h"

enum { EXEC_CANNOT_EXECUTE = 126, EXEC_NOT_FOUND = 127 };

/* `terminal` is the pty's slave or -1, and `filter` the compiled seccomp filter. */
_Noreturn void exec_command(const struct sandbox_spec *spec, int terminal, int filter);

/* Says why an exec has just failed, and exits as a shell would. `place` ends the message. */
_Noreturn void exec_report_failure(const char *name, const char *suffix);
