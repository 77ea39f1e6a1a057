/* The last steps before the command runs, taken in its own process. */
#pragma once

#include "launcher/backend/backend.h"
#include "launcher/backend/exec_request.h"
#include "launcher/confine/landlock.h"

/* What confines every command of a run. */
struct exec_confinement {
    int filter;              /* a file with the compiled seccomp filter */
    struct landlock ruleset; /* from landlock_rules_build(), if the run has Landlock */
};

/* Confines this process, and executes the command. */
_Noreturn void exec_command(const struct sandbox_spec *spec,
                            const struct exec_confinement *confinement);

/*
 * The same for a command of `sbx-net exec`. It enforces the first command's Landlock ruleset anew,
 * and so gets a domain beside the first command's. The kernel lets no process trace another domain
 * or open its /proc/PID/fd, so the first command cannot reach this one's streams.
 */
_Noreturn void exec_further_command(const struct sandbox_spec *run,
                                    const struct exec_confinement *confinement,
                                    const struct exec_request *request);
