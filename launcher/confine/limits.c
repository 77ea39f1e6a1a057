#include "launcher/confine/limits.h"

#include "common/message.h"
#include "launcher/confine/cgroup.h"
#include "launcher/confine/systemd.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>

enum { SHELL_SIGNAL_BASE = 128, CPU_SLACK_MS = 100 };

#define NO_CGROUP "this needs cgroup v2, with a delegated cgroup or a systemd user session"

static void add_rlimit(struct limit_state *state, int resource, const char *name, rlim_t soft,
                       rlim_t hard)
{
    struct rlimit current = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(resource, &current);
    state->rlimits[state->rlimit_count].resource = resource;
    state->rlimits[state->rlimit_count].name = name;
    state->rlimits[state->rlimit_count++].limit =
        (struct rlimit){soft < current.rlim_max ? soft : current.rlim_max,
                        hard < current.rlim_max ? hard : current.rlim_max};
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
static bool fall_back_to_rlimits(const struct settings *settings, const struct limits *limits,
                                 enum limits_place place, struct limit_state *out,
                                 struct error *error)
{
    if (limits->cpu_percent)
        return settings_refuse(
            settings_last(settings, KEY_CPU),
            &(struct error){NO_CGROUP ".\nWithout one, use --cpu-seconds or --timeout."}, error);
    if (limits->pids && (place == LIMITS_ON_HOST || getuid() == 0))
        return settings_refuse(
            settings_last(settings, KEY_PIDS),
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

bool limits_prepare(const struct grants *grants, enum limits_place place, struct limit_state *out,
                    struct error *error)
{
    const struct settings *settings = &grants->config->settings;
    struct limits limits = settings->limits;
    *out = (struct limit_state){.limits = limits};
    if (limits.cpu_seconds) /* first comes SIGXCPU, which says why */
        add_rlimit(out, RLIMIT_CPU, "cpu", (rlim_t)limits.cpu_seconds,
                   (rlim_t)limits.cpu_seconds + 1);
    if (!limits.memory && !limits.cpu_percent && !limits.pids)
        return true;
    limits.pids += limits.pids && place == LIMITS_UNDER_INIT;
    AUTO_FREE char *own = cgroup_of(getpid());
    if (own && place != LIMITS_BY_ENGINE)
        out->cgroup = make_cgroup(grants, own, &limits);
    out->whole_tree = out->cgroup || (own && place == LIMITS_BY_ENGINE);
    return out->whole_tree || fall_back_to_rlimits(settings, &limits, place, out, error);
}

bool limits_join_cgroup(const struct limit_state *state, pid_t pid, struct error *error)
{
    return !state->cgroup || cgroup_join(state->cgroup, pid) ||
           error_set(error, "cannot put the command in %s: %m", state->cgroup);
}

void limits_set_rlimits(const struct limit_state *state)
{
    for (size_t i = 0; i < state->rlimit_count; i++) {
        if (setrlimit(state->rlimits[i].resource, &state->rlimits[i].limit) < 0)
            error_fatal("cannot set the rlimit '%s': %m", state->rlimits[i].name);
    }
}

struct audit_limits limits_describe(const struct limit_state *state)
{
    const struct limits *limits = &state->limits;
    const bool any = state->whole_tree || state->rlimit_count > 0 || limits->timeout_ms;
    return (struct audit_limits){!any                ? NULL
                                 : state->whole_tree ? "cgroup"
                                                     : "process",
                                 limits->memory,
                                 limits->cpu_percent,
                                 limits->pids,
                                 limits->cpu_seconds,
                                 limits->timeout_ms};
}

static uint64_t count_memory_kills(const struct limit_state *state)
{
    return state->cgroup ? cgroup_count(state->cgroup, "memory.events", "oom_kill") : 0;
}

bool limits_ran_out_of_memory(const struct limit_state *state)
{
    return count_memory_kills(state) > 0;
}

/* A shell passes on its child's signal as a status. The time is unknown for a container. */
static bool ran_out_of_cpu(const struct limits *limits, const struct exit_info *exit_info)
{
    const int status = exit_info->wait_status;
    const int signal =
        WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - SHELL_SIGNAL_BASE;
    return limits->cpu_seconds &&
           (signal == SIGXCPU ||
            (signal == SIGKILL &&
             exit_info->cpu_ms + CPU_SLACK_MS >= ((uint64_t)limits->cpu_seconds + 1) * 1000));
}

void limits_report(const struct limit_state *state, const struct exit_info *exit_info,
                   const struct audit *audit, bool quiet)
{
    const struct {
        const char *name;
        const char *effect;
        uint64_t count;
    } hits[] = {
        {"memory", "a process was killed",
         count_memory_kills(state) + !!(exit_info->hits & HIT_MEMORY)},
        {"pids", "a new process or thread was refused",
         state->cgroup ? cgroup_count(state->cgroup, "pids.events", "max")
                       : !!(exit_info->hits & HIT_PIDS)},
        {"cpu-seconds", "a process was killed", ran_out_of_cpu(&state->limits, exit_info)},
        {"timeout", "the run was ended", exit_info->timed_out},
    };
    for (size_t i = 0; i < COUNT_OF(hits); i++) {
        if (hits[i].count > 0)
            audit_limit(audit, hits[i].name, hits[i].count);
        if (hits[i].count > 0 && !quiet)
            error_report("%s by the --%s limit", hits[i].effect, hits[i].name);
    }
}

void limits_free(struct limit_state *state)
{
    if (state->cgroup)
        cgroup_remove(state->cgroup);
    free(state->cgroup);
    state->cgroup = NULL;
}
