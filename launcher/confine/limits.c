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

/*
 * A cgroup that we share may be a scope that systemd made for another program, which we should not
 * rearrange. So in that case systemd is first asked for a scope of our own.
 */
static char *make_cgroup(const struct grants *grants, const char *own, const struct limits *limits)
{
    if (cgroup_is_alone(own)) {
        char *folder = cgroup_make(own, limits);
        if (folder)
            return folder;
    }
    AUTO_FREE char *scope = systemd_enter_scope(grants);
    return cgroup_make(scope ? scope : own, limits);
}

/*
 * Memory is limited with RLIMIT_DATA, because RLIMIT_AS would break runtimes that reserve much
 * address space without using it, such as Node's and Go's.
 */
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
                            ".\nAn rlimit cannot do this for root, or outside a user namespace."},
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
    /* The hard limit is a second later, so that SIGXCPU comes first and shows the cause. */
    if (limits.cpu_seconds)
        add_rlimit(out, RLIMIT_CPU, "cpu", (rlim_t)limits.cpu_seconds,
                   (rlim_t)limits.cpu_seconds + 1);
    if (!limits.memory && !limits.cpu_percent && !limits.pids)
        return true;
    if (limits.pids && place == LIMITS_UNDER_INIT)
        limits.pids++;
    AUTO_FREE char *own = cgroup_of(getpid());
    if (own && place != LIMITS_BY_ENGINE)
        out->cgroup = make_cgroup(grants, own, &limits);
    out->whole_tree = out->cgroup || (own && place == LIMITS_BY_ENGINE);
    if (out->whole_tree)
        return true;
    return fall_back_to_rlimits(settings, &limits, place, out, error);
}

bool limits_join_cgroup(const struct limit_state *state, pid_t pid, struct error *error)
{
    if (!state->cgroup)
        return true;
    if (!cgroup_join(state->cgroup, pid))
        return error_set(error, "cannot put the command in %s: %m", state->cgroup);
    return true;
}

void limits_set_rlimits(const struct limit_state *state)
{
    for (size_t i = 0; i < state->rlimit_count; i++) {
        if (setrlimit(state->rlimits[i].resource, &state->rlimits[i].limit) < 0)
            error_fatal("cannot set the rlimit '%s': %m", state->rlimits[i].name);
    }
}

/* Returns NULL if the run has no limits. */
static const char *describe_scope(const struct limit_state *state)
{
    if (state->whole_tree)
        return "cgroup";
    if (state->rlimit_count > 0 || state->limits.timeout_ms)
        return "process";
    return NULL;
}

struct audit_limits limits_describe(const struct limit_state *state)
{
    const struct limits *limits = &state->limits;
    return (struct audit_limits){describe_scope(state), limits->memory,      limits->cpu_percent,
                                 limits->pids,          limits->cpu_seconds, limits->timeout_ms};
}

static uint64_t count_memory_kills(const struct limit_state *state)
{
    if (!state->cgroup)
        return 0;
    return cgroup_count(state->cgroup, "memory.events", "oom_kill");
}

static uint64_t count_refused_forks(const struct limit_state *state,
                                    const struct exit_info *exit_info)
{
    if (!state->cgroup)
        return (exit_info->limits_hit & HIT_PIDS) != 0;
    return cgroup_count(state->cgroup, "pids.events", "max");
}

bool limits_ran_out_of_memory(const struct limit_state *state)
{
    return count_memory_kills(state) > 0;
}

/* A shell reports its child's signal as an exit status. A container's CPU time is unknown. */
static bool ran_out_of_cpu(const struct limits *limits, const struct exit_info *exit_info)
{
    const int status = exit_info->wait_status;
    const int signal =
        WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - SHELL_SIGNAL_BASE;
    if (!limits->cpu_seconds)
        return false;
    if (signal == SIGXCPU)
        return true;
    const uint64_t hard_limit_ms = ((uint64_t)limits->cpu_seconds + 1) * 1000;
    return signal == SIGKILL && exit_info->cpu_ms + CPU_SLACK_MS >= hard_limit_ms;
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
         count_memory_kills(state) + !!(exit_info->limits_hit & HIT_MEMORY)},
        {"pids", "a new process or thread was refused", count_refused_forks(state, exit_info)},
        {"cpu-seconds", "a process was killed", ran_out_of_cpu(&state->limits, exit_info)},
        {"timeout", "the run was ended", exit_info->timed_out},
    };
    for (size_t i = 0; i < COUNT_OF(hits); i++) {
        if (hits[i].count == 0)
            continue;
        audit_limit(audit, hits[i].name, hits[i].count);
        if (!quiet)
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
