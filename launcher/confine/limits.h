/* How a run's limits are held: by a cgroup for the whole tree, or else by rlimits. */
#pragma once

#include "audit/audit.h"
#include "launcher/fs/grants.h"

#include <sys/resource.h>

/* After --timeout the command gets SIGTERM, and this much time before it is killed. */
enum { RESTRAINT_GRACE_MS = 5000 };

enum restraint_place {
    RESTRAINT_UNDER_INIT, /* which counts as a process too */
    RESTRAINT_ON_HOST,    /* with no user namespace */
    RESTRAINT_BY_ENGINE,
};

struct restraint {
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
struct ending {
    int wait_status;
    uint64_t cpu_ms;
    bool timed_out;
    unsigned hits; /* of enum limit_hit */
};

/* Says so where a limit holds only for each process, and fails where one cannot hold. Call it
 * before any fork. */
bool restraint_prepare(const struct grants *grants, enum restraint_place place,
                       struct restraint *out, struct error *error);

/* Puts a process, and so all that it starts, under the cgroup if there is one. */
bool restraint_hold(const struct restraint *restraint, pid_t pid, struct error *error);

/* Sets the rlimits of this process, or ends it. */
void restraint_take_on(const struct restraint *restraint);

struct audit_limits restraint_describe(const struct restraint *restraint);

bool restraint_ran_out_of_memory(const struct restraint *restraint);

/* Logs each limit that the command ran into, and unless `quiet` says so. */
void restraint_report(const struct restraint *restraint, const struct ending *ending,
                      const struct audit *audit, bool quiet);

void restraint_free(struct restraint *restraint);
