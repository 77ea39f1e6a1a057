/* Explains why namespaces or mounts fail here, with the smallest fix, for `run` and `doctor`. */
#pragma once

#include "common/error.h"

#include <limits.h>

struct host_restrictions {
    bool no_namespaces_left;   /* user.max_user_namespaces is 0 */
    bool root_only;            /* kernel.unprivileged_userns_clone is 0 */
    bool apparmor_restricts;   /* as on Ubuntu since 24.04 */
    bool seccomp_filter;       /* this process runs under a seccomp filter */
    bool container_apparmor;   /* this process has a container's default AppArmor profile */
    bool masked_proc;          /* parts of /proc have mounts over them */
    char executable[PATH_MAX]; /* our own path, for the suggested AppArmor profile */
};

/* Writes a few lines, with a fix for each restriction. */
void diagnose_describe(const struct host_restrictions *restrictions, struct error *out);

/* Fills `error` with the failed `step`, the cause in errno, and fixes for this host. */
void diagnose_explain(const char *step, struct error *error);

/* Prints the message of diagnose_explain(), and ends the process. */
_Noreturn void diagnose_fatal(const char *step);
