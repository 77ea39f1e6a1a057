/* Ends a process whose exec has failed, with the message and the status that a shell would give. */
#pragma once

enum { EXEC_CANNOT_EXECUTE = 126, EXEC_NOT_FOUND = 127 };

/* Takes the cause from errno. `suffix` follows "not found". */
_Noreturn void exec_failure_report(const char *name, const char *suffix);
