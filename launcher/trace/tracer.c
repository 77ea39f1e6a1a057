#include "launcher/trace/tracer.h"

#include "common/text.h"
#include "launcher/confine/privileges.h"
#include "launcher/confine/seccomp.h"
#include "launcher/trace/calls.h"
#include "launcher/trace/file_report.h"
#include "launcher/trace/mask.h"
#include "launcher/util/fd.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    MAX_LISTENERS = 256, /* one for each command of the run */
    MAX_REPORT_SIZE = 256 * 1024,
    FINISH_MS = 10000,
};

enum { WATCH_SUPERVISOR, WATCH_HOOKS, WATCH_FIRST_LISTENER };

struct loop {
    struct calls calls;
    struct pollfd watched[WATCH_FIRST_LISTENER + MAX_LISTENERS];
    bool has_started[WATCH_FIRST_LISTENER + MAX_LISTENERS];
    size_t count;
};

/* The tracer's own descriptors. */
struct ends {
    int supervisor;
    int hooks;
    int proxy;
    int report;
};

bool tracer_check(const struct sandbox_features *available, struct error *error)
{
    enum { MAX_SETTING_SIZE = 16 };
    if (!available->namespaces || !available->mounts || !available->seccomp)
        return error_set(error, "--trace needs namespaces, mounts and seccomp; see sbx-net doctor");
    AUTO_BUFFER struct buffer scope = {0};
    path_read_file("/proc/sys/kernel/yama/ptrace_scope", MAX_SETTING_SIZE, &scope);
    if (reader_is(buffer_bytes(&scope), "3\n"))
        return error_set(error, "--trace cannot work, as kernel.yama.ptrace_scope is 3");
    return true;
}

/* The calls of a command whose listener is closed fail, so none runs unobserved. */
static void add_listener(struct loop *loop, int listener)
{
    if (loop->count == COUNT_OF(loop->watched)) {
        close(listener);
        return;
    }
    seccomp_wake_directly(listener);
    loop->has_started[loop->count] = false;
    loop->watched[loop->count++] = (struct pollfd){.fd = listener, .events = POLLIN};
}

static void remove_listener(struct loop *loop, size_t index)
{
    close(loop->watched[index].fd);
    loop->count--;
    loop->watched[index] = loop->watched[loop->count];
    loop->has_started[index] = loop->has_started[loop->count];
}

static void receive_from_hook(struct loop *loop)
{
    struct pollfd *hooks = &loop->watched[WATCH_HOOKS];
    struct message message;
    int fd = -1;
    const enum message_result result =
        message_receive(hooks->fd, ROUTE_SANDBOX_TO_TRACER, &message, &fd);
    if (result == MESSAGE_CLOSED)
        hooks->fd = -1;
    if (fd < 0)
        return;
    if (message.type == MESSAGE_TRACE_LISTENER) {
        add_listener(loop, fd);
        return;
    }
    programs_log_announced(&loop->calls.programs, fd);
    close(fd);
}

static void serve(struct loop *loop)
{
    while (!loop->watched[WATCH_SUPERVISOR].revents) {
        if (poll(loop->watched, loop->count, -1) < 0)
            error_fatal("the tracer cannot wait: %m");
        for (size_t i = loop->count; i-- > WATCH_FIRST_LISTENER;) {
            if (loop->watched[i].revents & POLLIN)
                calls_serve(&loop->calls, loop->watched[i].fd, &loop->has_started[i]);
            else if (loop->watched[i].revents & POLLHUP)
                remove_listener(loop, i);
        }
        if (loop->watched[WATCH_HOOKS].revents)
            receive_from_hook(loop);
    }
}

static void report_omissions(struct buffer *out, uint64_t count, const char *what)
{
    if (count > 0)
        buffer_format(out, "sbx-net: --trace missed %" PRIu64 " %s\n", count, what);
}

static bool write_report(const struct calls *calls, const struct tracer_settings *settings, int fd)
{
    AUTO_BUFFER struct buffer text = {0};
    file_report_write(&calls->files, settings->grants, settings->layout, &text);
    report_omissions(&text, calls->programs.unlogged, "programs, past its limit for one run");
    report_omissions(&text, calls->files.unlogged, "refused files, past its limit for one run");
    report_omissions(&text, calls->unreadable, "calls of programs that it may not read");
    if (calls->unreadable > 0)
        audit_limit(settings->audit, "trace-unreadable", calls->unreadable);
    return fd_write_all(fd, buffer_bytes(&text));
}

static struct strings values_to_mask(const struct tracer_settings *settings)
{
    struct strings values = {0};
    mask_add_variables(&values, settings->environment);
    for (size_t i = 0; i < settings->secrets->count; i++) {
        const struct secret *secret = &settings->secrets->items[i];
        if (secret->value && !secret->is_user_name)
            mask_add_value(&values, secret->value);
        if (secret->placeholder)
            mask_add_value(&values, secret->placeholder);
    }
    return values;
}

static bool detach(void)
{
    const int dev_null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (dup2(dev_null, fd) < 0)
            return false;
    }
    if (setsid() < 0)
        return false;
    if (prctl(PR_SET_NAME, "sbx-net trace") < 0)
        return false;
    if (prctl(PR_SET_DUMPABLE, 0) < 0)
        return false;
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
}

/*
 * The tracer may read the command's memory because its user owns the sandbox's user namespace.
 * Landlock would forbid that, so seccomp alone confines the tracer.
 */
static _Noreturn void run_child(const struct tracer_settings *settings, struct ends ends)
{
    if (!detach())
        _exit(ERROR_EXIT_STATUS);
    const int keep[] = {ends.supervisor, ends.hooks, ends.proxy, ends.report, settings->audit->fd};
    fd_close_others(keep, COUNT_OF(keep));
    const struct strings secrets = values_to_mask(settings);
    struct loop loop = {
        .calls = {.kinds = settings->grants->config->settings.trace,
                  .proxy = ends.proxy,
                  .proxy_ports = settings->grants->config->settings.ports,
                  .programs = {.audit = settings->audit, .secrets = &secrets},
                  .files = {.audit = settings->audit,
                            .secrets = &secrets,
                            .plan = &settings->layout->plan}},
        .watched = {[WATCH_SUPERVISOR] = {ends.supervisor, POLLIN, 0},
                    [WATCH_HOOKS] = {ends.hooks, POLLIN, 0}},
        .count = WATCH_FIRST_LISTENER,
    };
    calls_init(&loop.calls);
    privileges_erase_argv_and_environ();
    privileges_drop();
    seccomp_confine_tracer();
    serve(&loop);
    _exit(write_report(&loop.calls, settings, ends.report) ? 0 : ERROR_EXIT_STATUS);
}

void tracer_start(struct tracer *tracer, const struct tracer_settings *settings,
                  struct trace_hook *hook, int *proxy)
{
    int control[2];
    int hooks[2];
    int sockets[2];
    message_channel(control);
    message_channel(hooks);
    message_channel(sockets);
    const int report = memfd_create("report", MFD_CLOEXEC);
    if (report < 0)
        error_fatal("cannot start the tracer: %m");
    const pid_t pid = fork();
    if (pid < 0)
        error_fatal("cannot start the tracer: %m");
    if (pid == 0)
        run_child(settings, (struct ends){control[1], hooks[1], sockets[1], report});
    close(control[1]);
    close(hooks[1]);
    close(sockets[1]);
    *tracer = (struct tracer){.pid = pid, .channel = control[0], .report_file = report};
    *hook = (struct trace_hook){settings->grants->config->settings.trace, hooks[0]};
    *proxy = sockets[0];
}

/* Waits this long for the tracer to end before killing it, and returns its wait status. */
static int reap(struct tracer *tracer, int timeout_ms)
{
    shutdown(tracer->channel, SHUT_WR);
    if (poll(&(struct pollfd){.fd = tracer->channel, .events = POLLIN}, 1, timeout_ms) <= 0)
        kill(tracer->pid, SIGKILL);
    int status = 0;
    waitpid(tracer->pid, &status, 0);
    lseek(tracer->report_file, 0, SEEK_SET);
    buffer_read_file(&tracer->report, tracer->report_file, MAX_REPORT_SIZE);
    close(tracer->report_file);
    close(tracer->channel);
    tracer->pid = 0;
    return status;
}

bool tracer_finish(struct tracer *tracer, struct error *error)
{
    if (tracer->pid == 0)
        return true;
    const int status = reap(tracer, FINISH_MS);
    if (WIFSIGNALED(status))
        return error_set(error, "the tracer was ended by SIG%s", sigabbrev_np(WTERMSIG(status)));
    if (status != 0)
        return error_set(error, "the tracer failed");
    return true;
}

/* The tracer has handled hostile input, so its lines are escaped once more. */
void tracer_print_report(const struct tracer *tracer)
{
    for (struct reader text = buffer_bytes(&tracer->report); text.length > 0;) {
        const struct reader item = reader_item(&text, '\n');
        AUTO_FREE char *line = memory_format("%.*s", (int)item.length, item.data);
        struct error shown;
        text_for_terminal(line, shown.text, sizeof shown.text);
        fprintf(stderr, "%s\n", shown.text);
    }
}

void tracer_free(struct tracer *tracer)
{
    if (tracer->pid > 0)
        reap(tracer, 0);
    buffer_free(&tracer->report);
}
