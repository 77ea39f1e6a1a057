/* Enforces a run's resource limits: with a cgroup for the whole process tree, or else rlimits. */
#pragma once

#include "audit/audit.h"
#include "launcher/fs/grants.h"

#include <sys/resource.h>

/* After --timeout the command gets SIGTERM, and this much time before it is killed. */
enum { LIMITS_GRACE_MS = 5000 };

enum limits_place {
    LIMITS_UNDER_INIT, /* in our namespaces, where init counts as a process too */
    LIMITS_ON_HOST,    /* with no user namespace */
    LIMITS_BY_ENGINE,  /* the container engine makes the cgroup */
};

struct limit_state {
    struct limits limits;
    bool whole_tree; /* a cgroup enforces the limits */
    char *cgroup;    /* the cgroup's folder, if we made the cgroup */
    size_t rlimit_count;
    struct {
        int resource;
        const char *name;
        struct rlimit limit;
    } rlimits[3];
};

/* How the command ended. */
struct exit_info {
    int wait_status;
    uint64_t cpu_ms;
    bool timed_out;
    unsigned limits_hit; /* bits of enum limit_hit */
};

/*
 * Chooses how to enforce each limit. Warns if a limit applies only per process, and fails if a
 * limit cannot be enforced. Call this before any fork.
 */
bool limits_prepare(const struct grants *grants, enum limits_place place, struct limit_state *out,
                    struct error *error);

/* Moves a process, and so its future children, into the run's cgroup if there is one. */
bool limits_join_cgroup(const struct limit_state *state, pid_t pid, struct error *error);

/* Sets the rlimits of this process. A failure ends the process. */
void limits_set_rlimits(const struct limit_state *state);

/* Returns the limits in the form that the audit log records. */
struct audit_limits limits_describe(const struct limit_state *state);

/* Tells whether the kernel has killed a process in our cgroup for lack of memory. */
bool limits_ran_out_of_memory(const struct limit_state *state);

/* Logs each limit that the command ran into, and also prints a message unless `quiet`. */
void limits_report(const struct limit_state *state, const struct exit_info *exit_info,
                   const struct audit *audit, bool quiet);

/* Removes the run's cgroup, which kills any process that is left there. */
void limits_free(struct limit_state *state);
