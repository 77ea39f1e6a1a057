#include "launcher/run/unsandboxed.h"

#include "common/clock.h"
#include "launcher/backend/exec_failure.h"
#include "launcher/util/expand.h"

#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/*
 * Returns the program's real path, or NULL if a sandboxed command could have changed the program.
 * A symlink that such a command could have created also gives NULL, wherever the link leads.
 */
static char *find_unwritable_program(const struct grants *grants, const char *search_path,
                                     const char *name)
{
    AUTO_FREE char *found = subprocess_locate(search_path, name);
    if (!found)
        return NULL;
    AUTO_PATH struct path real = {0};
    if (!grants_resolve_path(grants, "--unsandboxed", found, &real, NULL))
        return NULL;
    if (grants_writable_root(grants, real.text) ||
        grants_find_containing(&grants->volumes, real.text))
        return NULL;
    return memory_string(real.text);
}

/* The base names must match as well as the paths, since a multi-call binary is many programs. */
char *unsandboxed_find_exemption(const struct grants *grants, const char *command)
{
    SETTINGS_EACH(line, &grants->config->settings, KEY_UNSANDBOXED) {
        AUTO_FREE char *name = expand_start(line->value, grants->config->xdg.home);
        if (!name || strcmp(basename(name), basename(command)) != 0)
            continue;
        AUTO_FREE char *safe_path = grants_search_path(grants);
        AUTO_FREE char *exempt = find_unwritable_program(grants, safe_path, name);
        const char *user_path = getenv("PATH");
        AUTO_FREE char *requested =
            find_unwritable_program(grants, user_path ? user_path : safe_path, command);
        if (exempt && requested && strcmp(exempt, requested) == 0)
            return memory_string(exempt);
        error_report(
            "%s is not the %s from outside all writable folders, so it runs in the sandbox",
            command, line->value);
    }
    return NULL;
}

static _Noreturn void exec_unsandboxed(const struct run_config *config,
                                       const struct limit_state *limit_state,
                                       const sigset_t *signal_mask, const char *exempt)
{
    const char *workspace = config->loaded.project.workspace;
    if (!path_within(config->grants.folder, workspace)) {
        if (chdir(workspace) < 0)
            error_fatal("cannot change to %s: %m", workspace);
    }
    struct error error;
    if (!limits_join_cgroup(limit_state, getpid(), &error))
        error_fatal("%s", error.text);
    SETTINGS_EACH(line, &config->loaded.settings, KEY_ENV) {
        if (strchr(line->value, '=') && line->layer != LAYER_PROFILE &&
            (!exempt || line->layer != LAYER_PROJECT))
            putenv(line->value);
    }
    /* The programs that an exempt command runs must not come from the workspace either. */
    if (exempt)
        setenv("PATH", grants_search_path(&config->grants), true);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    limits_set_rlimits(limit_state);
    sigprocmask(SIG_SETMASK, signal_mask, NULL);
    execvp(exempt ? exempt : config->command.items[0], config->command.items);
    exec_failure_report(config->command.items[0], "");
}

/* Waits for one signal, and passes it on unless the command has received it too. */
static void forward_next_signal(struct run_result *result, pid_t pid, const sigset_t *signals,
                                int64_t timeout_ms)
{
    const struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000000};
    siginfo_t info;
    if (sigtimedwait(signals, &info, &timeout) <= 0)
        return;
    if (info.si_signo == SIGCHLD)
        return;
    result->interrupted |= info.si_signo == SIGINT && info.si_code == SI_KERNEL;
    /* The command is in our process group, so the terminal's signals reach it directly. */
    if (info.si_code != SI_KERNEL || info.si_signo == SIGHUP)
        kill(pid, info.si_signo);
}

/* A `timeout_ms` of 0 means no timeout. */
static void await_command(struct run_result *result, pid_t pid, const sigset_t *signals,
                          int64_t timeout_ms)
{
    struct exit_info *exit_info = &result->exit;
    int64_t deadline = timeout_ms ? clock_ms() + timeout_ms : INT64_MAX;
    struct rusage usage;
    uint64_t sampled_ms = 0; /* The command's CPU clock cannot be read once it is reaped. */
    while (wait4(pid, &exit_info->wait_status, WNOHANG, &usage) == 0) {
        const int64_t left = deadline - clock_ms();
        if (left <= 0) {
            kill(pid, exit_info->timed_out ? SIGKILL : SIGTERM);
            exit_info->timed_out = true;
            deadline = clock_ms() + LIMITS_GRACE_MS;
        } else {
            forward_next_signal(result, pid, signals, left);
        }
        sampled_ms = clock_sampled_cpu_ms(pid);
    }
    exit_info->cpu_ms = MAX(sampled_ms, clock_cpu_ms(&usage));
    result->exited = true;
}

static void warn_of_no_sandbox(const struct run_config *config, const char *exempt)
{
    AUTO_FREE char *origin = settings_origin(
        settings_last(&config->loaded.settings, exempt ? KEY_UNSANDBOXED : KEY_ENFORCEMENT));
    error_report("WARNING: %s runs with NO SANDBOX (%s): it has all your files, your keys and the "
                 "whole network",
                 exempt ? exempt : config->command.items[0], origin);
}

static bool run_command(struct run *run, const char *exempt, struct error *error)
{
    static const int SIGNALS[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    const struct audit_start record = {.enforcement = "off", .unsandboxed = exempt};
    const struct limit_state *limit_state = &run->sandbox.limit_state;
    if (!run_snapshots_begin(&run->snapshots, &run->config, &(struct protect_rules){0},
                             run->log.audit.run, error))
        return false;
    if (!run_log_start(run, record, error))
        return false;
    warn_of_no_sandbox(&run->config, exempt);
    if (run->log.syslog.run)
        syslog_send(&run->log.syslog);

    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        sigaddset(&signals, SIGNALS[i]);
    sigprocmask(SIG_BLOCK, &signals, &run->signal_mask);
    signal(SIGCHLD, SIG_DFL);
    run_snapshots_follow(&run->snapshots, &run->config, &run->log.audit);
    const pid_t pid = fork();
    if (pid < 0)
        return error_set(error, "cannot start a process: %m");
    if (pid == 0)
        exec_unsandboxed(&run->config, limit_state, &run->signal_mask, exempt);
    await_command(&run->result, pid, &signals, limit_state->limits.timeout_ms);
    run_snapshots_end(&run->snapshots, &run->config, &run->log.audit);
    return true;
}

/* There is nothing to review, but the journal tells `undo` and `clean` that the run is live. */
bool unsandboxed_run(struct run *run, const char *exempt, struct error *error)
{
    const struct config *loaded = &run->config.loaded;
    if (loaded->settings.trace)
        error_report("WARNING: this run has no sandbox, so --trace logs nothing");
    if (!limits_prepare(&run->config.grants, LIMITS_ON_HOST, &run->sandbox.limit_state, error))
        return false;
    if (!run_log_open(&run->log, &run->config, error))
        return false;
    if (!journal_create(&loaded->xdg, run->log.audit.run, loaded->project.workspace, &run->journal,
                        error))
        return false;
    const bool has_run = run_command(run, exempt, error);
    journal_remove(&run->journal);
    return has_run;
}
