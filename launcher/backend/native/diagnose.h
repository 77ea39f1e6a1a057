/* Why namespaces or mounts fail on this machine, and the smallest fix. `run` and `doctor` share it.
 */
#pragma once

#include "common/error.h"

#include <limits.h>

struct host_restrictions {
    bool no_namespaces_left; /* user.max_user_namespaces is 0 */
    bool root_only;          /* kernel.unprivileged_userns_clone is 0 */
    bool apparmor_restricts; /* as on Ubuntu since 24.04 */
    bool seccomp_filter;
    bool container_apparmor;
    bool masked_proc;
    char executable[PATH_MAX];
};

/* Writes a few lines, with a fix for each obstacle. */
void diagnose_describe(const struct host_restrictions *restrictions, struct error *out);

/* Looks for obstacles, and puts `step`, the cause in errno and those lines into `error`. */
void diagnose_explain(const char *step, struct error *error);

/* The same, as this process's last words. */
_Noreturn void diagnose_fatal(const char *step);
