/*
 * This folder has the kernel mechanisms with which a process is confined. The back ends choose
 * which to apply to the command, and in what order.
 *
 *   privileges     drops capabilities, and erases the original arguments and environment
 *   landlock       builds and enforces Landlock rulesets
 *   seccomp        the system call filters of the command and of the proxy
 *   proxy_sandbox  applies those three to the proxy
 *   trace_hook     reports the command's system calls to the tracer
 *   limits         resource limits, through `cgroup` (in a scope from `systemd`) or rlimits
 */
#pragma once

#include <stdbool.h>

/* The layers of the native sandbox. Only `--enforcement warn` runs without one of them. */

struct sandbox_features {
    bool namespaces;
    bool mounts;
    bool network;
    bool seccomp;
    int landlock_abi; /* 0: none */
};
