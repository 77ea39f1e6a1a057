#include "launcher/supervisor/secret_refresh.h"

#include "common/clock.h"
#include "launcher/config/secret_spec.h"
#include "launcher/util/fd.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* A command may take as long as the interval, within these bounds. */
enum { MIN_TIMEOUT_MS = 3000, MAX_TIMEOUT_MS = 60000 };

/* The child's exit status. */
enum outcome { OUTCOME_SENT, OUTCOME_FAILED, OUTCOME_BAD_VALUE, OUTCOME_NOT_SENT };

struct refresh_job {
    const struct secret_refresh *refresh;
    char *name;
    uint32_t index; /* among the proxy's secrets */
    struct subprocess program;
    struct event *timer;
    struct event *exit_event; /* on the child's pidfd, while it runs */
    pid_t pid;
};

bool secret_refresh_prepare(struct secret_refresh *refresh, const struct grants *grants,
                            const struct secrets *secrets, struct error *error)
{
    const struct settings *settings = &grants->config->settings;
    refresh->interval_ms = settings->secret_refresh_ms;
    if (refresh->interval_ms == 0)
        return true;
    for (uint32_t i = 0; i < secrets->count; i++) {
        const char *name = secrets->items[i].name;
        const struct setting *command = secret_spec_find_command(settings, name);
        if (!command)
            continue;
        MEMORY_APPEND(refresh->jobs, refresh->count,
                      (struct refresh_job){.name = memory_string(name), .index = i});
        struct subprocess *program = &refresh->jobs[refresh->count - 1].program;
        if (!subprocess_prepare("--secret-command", strchr(command->value, '=') + 1, grants,
                                program, error))
            return false;
        program->discard_stderr = true; /* The terminal is the command's now. */
    }
    const struct setting *line = settings_last(settings, KEY_SECRET_REFRESH);
    if (refresh->count == 0 && line->layer == LAYER_OPTION)
        return settings_refuse(line, &(struct error){"no secret has a --secret-command"}, error);
    return true;
}

static bool send_value(const struct refresh_job *job, struct reader value)
{
    AUTO_CLOSE const int file = memfd_create("secret", MFD_CLOEXEC);
    if (write(file, value.data, value.length) != (ssize_t)value.length)
        return false;
    if (!proxy_process_has_room(job->refresh->proxy))
        return false;
    const struct message message = {MESSAGE_SECRET, .as.secret = {job->index}};
    return message_send(job->refresh->proxy->channel, &message, file);
}

/* This runs in the child, whose memory goes when it exits. */
static enum outcome fetch_and_send(const struct refresh_job *job)
{
    if (setsid() < 0)
        return OUTCOME_FAILED;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
        return OUTCOME_FAILED;
    if (prctl(PR_SET_DUMPABLE, 0) < 0)
        return OUTCOME_FAILED;
    fd_close_others(&job->refresh->proxy->channel, 1);
    AUTO_BUFFER struct buffer output = {0};
    if (!subprocess_collect(&job->program, SECRETS_MAX_VALUE, &output))
        return output.length > SECRETS_MAX_VALUE ? OUTCOME_BAD_VALUE : OUTCOME_FAILED;
    const struct reader value = secret_spec_trim_value(buffer_bytes(&output));
    if (!secret_spec_check_value(value, NULL))
        return OUTCOME_BAD_VALUE;
    return send_value(job, value) ? OUTCOME_SENT : OUTCOME_NOT_SENT;
}

/* Returns the child's wait status. */
static int reap(struct refresh_job *job, bool kill_first)
{
    if (kill_first) {
        kill(job->pid, SIGKILL);
        killpg(job->pid, SIGKILL);
    }
    int status = -1;
    waitpid(job->pid, &status, 0);
    job->pid = 0;
    if (job->exit_event) {
        const int pidfd = event_get_fd(job->exit_event);
        event_free(job->exit_event);
        close(pidfd);
    }
    job->exit_event = NULL;
    return status;
}

/* `failure` is NULL after a success. */
static void finish(const struct refresh_job *job, const char *failure)
{
    audit_secret_refresh(job->refresh->audit, job->name, failure);
    evtimer_add(job->timer, CLOCK_AFTER(job->refresh->interval_ms));
}

static const char *describe_failure(int status)
{
    switch (WIFEXITED(status) ? WEXITSTATUS(status) : OUTCOME_FAILED) {
    case OUTCOME_SENT:
        return NULL;
    case OUTCOME_BAD_VALUE:
        return "the output is empty, too long, or not one line of text";
    case OUTCOME_NOT_SENT:
        return "the value could not be handed to the proxy";
    default:
        return "the command failed";
    }
}

static void on_exit_or_timeout(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    struct refresh_job *job = context;
    const bool has_exited = what & EV_READ;
    const int status = reap(job, !has_exited);
    finish(job, has_exited ? describe_failure(status) : "the command did not end in time");
}

static bool start_child(struct refresh_job *job)
{
    const pid_t pid = fork();
    if (pid == 0)
        _exit((int)fetch_and_send(job));
    if (pid < 0)
        return false;
    job->pid = pid;
    const int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0) {
        reap(job, true);
        return false;
    }
    const int64_t timeout_ms = MIN(MAX(job->refresh->interval_ms, MIN_TIMEOUT_MS), MAX_TIMEOUT_MS);
    job->exit_event = memory_checked(
        event_new(event_get_base(job->timer), pidfd, EV_READ, on_exit_or_timeout, job));
    event_add(job->exit_event, CLOCK_AFTER(timeout_ms));
    return true;
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    if (!start_child(context))
        finish(context, "the command could not be started");
}

void secret_refresh_start(struct secret_refresh *refresh, struct event_base *base,
                          const struct proxy_process *proxy, const struct audit *audit)
{
    refresh->proxy = proxy;
    refresh->audit = audit;
    for (size_t i = 0; i < refresh->count; i++) {
        struct refresh_job *job = &refresh->jobs[i];
        job->refresh = refresh;
        job->timer = memory_checked(evtimer_new(base, on_timer, job));
        evtimer_add(job->timer, CLOCK_AFTER(refresh->interval_ms));
    }
}

void secret_refresh_stop(struct secret_refresh *refresh)
{
    for (size_t i = 0; i < refresh->count; i++) {
        if (refresh->jobs[i].pid > 0)
            reap(&refresh->jobs[i], true);
        event_free(refresh->jobs[i].timer);
    }
}

void secret_refresh_free(struct secret_refresh *refresh)
{
    for (size_t i = 0; i < refresh->count; i++) {
        free(refresh->jobs[i].name);
        subprocess_free(&refresh->jobs[i].program);
    }
    free(refresh->jobs);
    *refresh = (struct secret_refresh){0};
}
