#include "launcher/run/unsandboxed.h"

#include "common/clock.h"
#include "launcher/backend/native/exec.h"
#include "launcher/util/expand.h"

#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* A link that the command could have planted disqualifies a program, wherever that leads. */
static char *find_unwritable_program(const struct grants *grants, const char *search_path,
                                     const char *name)
{
    AUTO_FREE char *found = subprocess_locate(search_path, name);
    AUTO_PATH struct path real = {0};
    if (!found || !grants_resolve_path(grants, "--unsandboxed", found, &real, NULL) ||
        grants_writable_tree(grants, real.text) || grants_holder(&grants->volumes, real.text))
        return NULL;
    return memory_string(real.text);
}

/* The names must agree too, since one file can be many programs. */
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

static _Noreturn void exec_unsandboxed(const struct run *run, const char *exempt)
{
    const char *workspace = run->config.loaded.project.workspace;
    struct error error;
    if (!path_within(run->config.grants.folder, workspace) && chdir(workspace) < 0)
        error_fatal("cannot change to %s: %m", workspace);
    if (!limits_join_cgroup(&run->sandbox.limit_state, getpid(), &error))
        error_fatal("%s", error.text);
    SETTINGS_EACH(line, &run->config.loaded.settings, KEY_ENV) {
        if (strchr(line->value, '=') && line->layer != LAYER_PROFILE &&
            (!exempt || line->layer != LAYER_PROJECT))
            putenv(line->value);
    }
    if (exempt) /* its helpers must not come from the workspace either */
        setenv("PATH", grants_search_path(&run->config.grants), true);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    limits_set_rlimits(&run->sandbox.limit_state);
    sigprocmask(SIG_SETMASK, &run->signal_mask, NULL);
    execvp(exempt ? exempt : run->config.command.items[0], run->config.command.items);
    exec_report_failure(run->config.command.items[0], "");
}

/* The command shares our job, so what the terminal sends reaches it without us. */
static void await_command(struct run *run, pid_t pid, const sigset_t *signals)
{
    struct exit_info *exit_info = &run->result.exit;
    int64_t deadline = run->sandbox.limit_state.limits.timeout_ms
                           ? clock_ms() + run->sandbox.limit_state.limits.timeout_ms
                           : INT64_MAX;
    struct rusage usage;
    uint64_t sampled_ms = 0; /* That clock is gone once the command is reaped. */
    while (wait4(pid, &exit_info->wait_status, WNOHANG, &usage) == 0) {
        const int64_t left = deadline - clock_ms();
        siginfo_t info;
        if (left <= 0) {
            kill(pid, exit_info->timed_out ? SIGKILL : SIGTERM);
            exit_info->timed_out = true;
            deadline = clock_ms() + LIMITS_GRACE_MS;
        } else if (sigtimedwait(signals, &info,
                                &(struct timespec){left / 1000, left % 1000 * 1000000}) > 0 &&
                   info.si_signo != SIGCHLD) {
            run->result.interrupted |= info.si_signo == SIGINT && info.si_code == SI_KERNEL;
            if (info.si_code != SI_KERNEL || info.si_signo == SIGHUP)
                kill(pid, info.si_signo);
        }
        sampled_ms = clock_sampled_cpu_ms(pid);
    }
    exit_info->cpu_ms = MAX(sampled_ms, clock_cpu_ms(&usage));
    run->result.exited = true;
}

bool unsandboxed_run(struct run *run, const char *exempt, struct error *error)
{
    static const int SIGNALS[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    const struct audit_start record = {.enforcement = "off", .unsandboxed = exempt};
    if (!limits_prepare(&run->config.grants, LIMITS_ON_HOST, &run->sandbox.limit_state, error) ||
        !run_log_open(&run->log, &run->config, error) || !run_log_start(run, record, error))
        return false;
    AUTO_FREE char *origin = settings_origin(
        settings_last(&run->config.loaded.settings, exempt ? KEY_UNSANDBOXED : KEY_ENFORCEMENT));
    error_report("WARNING: %s runs with NO SANDBOX (%s): it has all your files, your keys and the "
                 "whole network",
                 exempt ? exempt : run->config.command.items[0], origin);
    if (run->log.syslog.run)
        syslog_send(&run->log.syslog);

    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        sigaddset(&signals, SIGNALS[i]);
    sigprocmask(SIG_BLOCK, &signals, &run->signal_mask);
    signal(SIGCHLD, SIG_DFL);
    const pid_t pid = fork();
    if (pid < 0)
        return error_set(error, "cannot start a process: %m");
    if (pid == 0)
        exec_unsandboxed(run, exempt);
    await_command(run, pid, &signals);
    return true;
}
