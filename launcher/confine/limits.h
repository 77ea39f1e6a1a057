/* How a run's limits are held: by a cgroup for the whole tree, or else by rlimits. */
#pragma once

#include "audit/audit.h"
#include "launcher/fs/grants.h"

#include <sys/resource.h>

/* After --timeout the command gets SIGTERM, and this much time before it is killed. */
enum { LIMITS_GRACE_MS = 5000 };

enum limits_place {
    LIMITS_UNDER_INIT, /* which counts as a process too */
    LIMITS_ON_HOST,    /* with no user namespace */
    LIMITS_BY_ENGINE,
};

struct limit_state {
    struct limits limits;
    bool whole_tree;
    char *cgroup; /* if it is ours */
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
    unsigned hits; /* of enum limit_hit */
};

/* Says so where a limit holds only for each process, and fails where one cannot hold. Call it
 * before any fork. */
bool limits_prepare(const struct grants *grants, enum limits_place place, struct limit_state *out,
                    struct error *error);

/* Puts a process, and so all that it starts, under the cgroup if there is one. */
bool limits_join_cgroup(const struct limit_state *state, pid_t pid, struct error *error);

/* Sets the rlimits of this process, or ends it. */
void limits_set_rlimits(const struct limit_state *state);

struct audit_limits limits_describe(const struct limit_state *state);

bool limits_ran_out_of_memory(const struct limit_state *state);

/* Logs each limit that the command ran into, and unless `quiet` says so. */
void limits_report(const struct limit_state *state, const struct exit_info *exit_info,
                   const struct audit *audit, bool quiet);

void limits_free(struct limit_state *state);
