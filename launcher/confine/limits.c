#include "launcher/confine/limits.h"

#include "common/message.h"
#include "launcher/confine/cgroup.h"
#include "launcher/confine/systemd.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>

enum { SHELL_SIGNAL_BASE = 128, CPU_SLACK_MS = 100 };

#define NO_CGROUP "this needs cgroup v2, with a delegated cgroup or a systemd user session"

static void add_rlimit(struct restraint *restraint, int resource, const char *name, rlim_t soft,
                       rlim_t hard)
{
    struct rlimit now = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(resource, &now);
    restraint->rlimits[restraint->rlimit_count].resource = resource;
    restraint->rlimits[restraint->rlimit_count].name = name;
    restraint->rlimits[restraint->rlimit_count++].limit = (struct rlimit){
        soft < now.rlim_max ? soft : now.rlim_max, hard < now.rlim_max ? hard : now.rlim_max};
}

/* A scope that systemd has made for someone else is not ours to rearrange, so it is asked first. */
static char *make_cgroup(const struct grants *grants, const char *own, const struct limits *limits)
{
    char *folder = cgroup_is_alone(own) ? cgroup_make(own, limits) : NULL;
    if (folder)
        return folder;
    AUTO_FREE char *scope = systemd_enter_scope(grants);
    return cgroup_make(scope ? scope : own, limits);
}

/* RLIMIT_AS would stop runtimes that only reserve address space, such as Node's and Go's. */
static bool fall_back(const struct settings *settings, const struct limits *limits,
                      enum restraint_place place, struct restraint *out, struct error *error)
{
    if (limits->cpu_percent)
        return settings_refuse(
            settings_last(settings, "cpu"),
            &(struct error){NO_CGROUP ".\nWithout one, use --cpu-seconds or --timeout."}, error);
    if (limits->pids && (place == RESTRAINT_ON_HOST || getuid() == 0))
        return settings_refuse(
            settings_last(settings, "pids"),
            &(struct error){NO_CGROUP
                            ".\nNo rlimit can stand in for root, or outside a user namespace."},
            error);
    if (limits->memory) {
        add_rlimit(out, RLIMIT_DATA, "data", limits->memory, limits->memory);
        error_report("there is no cgroup to use, so --memory holds per process, for its private "
                     "memory (RLIMIT_DATA)");
    }
    if (limits->pids) {
        add_rlimit(out, RLIMIT_NPROC, "nproc", (rlim_t)limits->pids, (rlim_t)limits->pids);
        error_report("there is no cgroup to use, so --pids is set per process (RLIMIT_NPROC); it "
                     "counts all in the sandbox");
    }
    return true;
}

bool restraint_prepare(const struct grants *grants, enum restraint_place place,
                       struct restraint *out, struct error *error)
{
    const struct settings *settings = &grants->layers->settings;
    struct limits limits = settings->limits;
    *out = (struct restraint){.limits = limits};
    if (limits.cpu_seconds) /* first comes SIGXCPU, which says why */
        add_rlimit(out, RLIMIT_CPU, "cpu", (rlim_t)limits.cpu_seconds,
                   (rlim_t)limits.cpu_seconds + 1);
    if (!limits.memory && !limits.cpu_percent && !limits.pids)
        return true;
    limits.pids += limits.pids && place == RESTRAINT_UNDER_INIT;
    AUTO_FREE char *own = cgroup_of(getpid());
    if (own && place != RESTRAINT_BY_ENGINE)
        out->cgroup = make_cgroup(grants, own, &limits);
    out->whole_tree = out->cgroup || (own && place == RESTRAINT_BY_ENGINE);
    return out->whole_tree || fall_back(settings, &limits, place, out, error);
}

bool restraint_hold(const struct restraint *restraint, pid_t pid, struct error *error)
{
    return !restraint->cgroup || cgroup_join(restraint->cgroup, pid) ||
           error_set(error, "cannot put the command in %s: %m", restraint->cgroup);
}

void restraint_take_on(const struct restraint *restraint)
{
    for (size_t i = 0; i < restraint->rlimit_count; i++) {
        if (setrlimit(restraint->rlimits[i].resource, &restraint->rlimits[i].limit) < 0)
            error_fatal("cannot set the rlimit '%s': %m", restraint->rlimits[i].name);
    }
}

struct audit_limits restraint_describe(const struct restraint *restraint)
{
    const struct limits *limits = &restraint->limits;
    const bool any = restraint->whole_tree || restraint->rlimit_count > 0 || limits->timeout_ms;
    return (struct audit_limits){!any                    ? NULL
                                 : restraint->whole_tree ? "cgroup"
                                                         : "process",
                                 limits->memory,
                                 limits->cpu_percent,
                                 limits->pids,
                                 limits->cpu_seconds,
                                 limits->timeout_ms};
}

static uint64_t count_memory_kills(const struct restraint *restraint)
{
    return restraint->cgroup ? cgroup_count(restraint->cgroup, "memory.events", "oom_kill") : 0;
}

bool restraint_ran_out_of_memory(const struct restraint *restraint)
{
    return count_memory_kills(restraint) > 0;
}

/* A shell passes on its child's signal as a status. The time is unknown for a container. */
static bool ran_out_of_cpu(const struct limits *limits, const struct ending *ending)
{
    const int status = ending->wait_status;
    const int signal =
        WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - SHELL_SIGNAL_BASE;
    return limits->cpu_seconds &&
           (signal == SIGXCPU ||
            (signal == SIGKILL &&
             ending->cpu_ms + CPU_SLACK_MS >= ((uint64_t)limits->cpu_seconds + 1) * 1000));
}

void restraint_report(const struct restraint *restraint, const struct ending *ending,
                      const struct audit *audit, bool quiet)
{
    const struct {
        const char *name;
        const char *effect;
        uint64_t count;
    } hits[] = {
        {"memory", "a process was killed",
         count_memory_kills(restraint) + !!(ending->hits & HIT_MEMORY)},
        {"pids", "a new process or thread was refused",
         restraint->cgroup ? cgroup_count(restraint->cgroup, "pids.events", "max")
                           : !!(ending->hits & HIT_PIDS)},
        {"cpu-seconds", "a process was killed", ran_out_of_cpu(&restraint->limits, ending)},
        {"timeout", "the run was ended", ending->timed_out},
    };
    for (size_t i = 0; i < COUNT_OF(hits); i++) {
        if (hits[i].count > 0)
            audit_limit(audit, hits[i].name, hits[i].count);
        if (hits[i].count > 0 && !quiet)
            error_report("%s by the --%s limit", hits[i].effect, hits[i].name);
    }
}

void restraint_free(struct restraint *restraint)
{
    if (restraint->cgroup)
        cgroup_remove(restraint->cgroup);
    free(restraint->cgroup);
    restraint->cgroup = NULL;
}
