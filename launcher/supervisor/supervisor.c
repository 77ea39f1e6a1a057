#include "launcher/supervisor/supervisor.h"

#include "common/clock.h"
#include "launcher/supervisor/signals.h"
#include "launcher/terminal/terminal.h"

#include <sys/signalfd.h>
#include <sys/wait.h>

/* The proxy takes two seconds at most to deliver what the command had sent. */
enum { PROXY_FINISH_MS = 10000 };

static void tell_proxy(const struct supervisor *supervisor, enum message_type type)
{
    proxy_process_tell(&supervisor->proxy, &(struct message){.type = type}, -1);
}

static void release_terminal(const struct supervisor *supervisor)
{
    if (!supervisor->terminal)
        return;
    AUTO_CLOSE const int interrupt = signals_open_ending();
    terminal_release(supervisor->terminal, interrupt);
}

/* The command has stopped, so we stop too, and the shell sees its job stopped. */
static void suspend(struct supervisor *supervisor)
{
    const bool has_keys = supervisor->terminal && terminal_has_keys(supervisor->terminal);
    if (!has_keys && !supervisor->stop_requested)
        return;
    supervisor->stop_requested = false;
    tell_proxy(supervisor, MESSAGE_PAUSE);
    release_terminal(supervisor);
    signals_raise_default(SIGTSTP, has_keys);
    if (reload_look(&supervisor->reload, RELOAD_AT_ONCE))
        approvals_review(&supervisor->approvals);
    tell_proxy(supervisor, MESSAGE_RESUME);
    if (supervisor->terminal)
        terminal_refresh(supervisor->terminal);
    message_send_signal(supervisor->sandbox, MESSAGE_SIGNAL_GROUP, SIGCONT);
}

static void steer_lone_proxy(struct supervisor *supervisor, int signal)
{
    supervisor->stop_requested = signal == SIGTSTP;
    if (supervisor->stop_requested)
        suspend(supervisor);
    supervisor->exited |= signals_is_ending(signal);
    if (supervisor->exited)
        event_base_loopbreak(supervisor->base);
}

static void on_signal(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct supervisor *supervisor = context;
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info)
        return;
    const uint32_t signal = info.ssi_signo;
    if (signal == SIGWINCH || signal == SIGCONT) {
        if (supervisor->terminal)
            terminal_refresh(supervisor->terminal);
        return;
    }
    if (!supervisor->init) {
        steer_lone_proxy(supervisor, (int)signal);
        return;
    }
    /* What a terminal sends is meant for the whole job, and what kill sends for one process. */
    const bool for_job = info.ssi_code == SI_KERNEL || info.ssi_pid == (uint32_t)getpid() ||
                         signal == SIGHUP || signal == SIGTSTP;
    supervisor->stop_requested |= signal == SIGTSTP;
    supervisor->interrupted |= signal == SIGINT && for_job;
    message_send_signal(supervisor->sandbox, for_job ? MESSAGE_SIGNAL_GROUP : MESSAGE_SIGNAL,
                        (int)signal);
}

static void note_guard(struct supervisor *supervisor, const struct message *message)
{
    if (message->as.remount.index >= supervisor->plan->count)
        return;
    const char *path = supervisor->plan->entries[message->as.remount.index].path;
    audit_remount(supervisor->audit, path, message->type == MESSAGE_REMOUNTED);
    if (message->type == MESSAGE_UNPROTECTED) {
        supervisor->failed = true;
        error_format(&supervisor->failure,
                     "%s was replaced and cannot be protected again (%s), so the run was ended",
                     path, strerror(message->as.remount.error));
    }
}

static void on_sandbox(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct supervisor *supervisor = context;
    struct message message;
    const enum message_result result =
        message_receive(fd, ROUTE_SANDBOX_TO_SUPERVISOR, &message, NULL);
    if (result == MESSAGE_NONE)
        return;
    if (result == MESSAGE_CLOSED) {
        event_base_loopbreak(supervisor->base);
    } else if (message.type == MESSAGE_EXITED) {
        supervisor->exited = true;
        supervisor->exit =
            (struct exit_info){message.as.exited.wait_status, message.as.exited.cpu_ms,
                               supervisor->exit.timed_out, message.as.exited.limits_hit};
        event_base_loopbreak(supervisor->base);
    } else if (message.type == MESSAGE_STOPPED) {
        suspend(supervisor);
    } else {
        note_guard(supervisor, &message);
    }
}

static void hear_proxy(struct supervisor *supervisor, const struct message *message)
{
    summary_add(&supervisor->summary, message);
    if (message->type == MESSAGE_LOG_FAILED)
        terminal_notify(
            supervisor->terminal,
            "cannot write the audit log (%s); new connections are refused while that lasts",
            strerror(message->as.log_failed.error));
}

static void on_proxy(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct supervisor *supervisor = context;
    struct message message;
    const enum message_result result =
        message_receive(fd, ROUTE_PROXY_TO_SUPERVISOR, &message, NULL);
    if (result == MESSAGE_RECEIVED && message.type == MESSAGE_QUESTION)
        approvals_add(&supervisor->approvals, &message.as.question);
    else if (result == MESSAGE_RECEIVED)
        hear_proxy(supervisor, &message);
    else if (result == MESSAGE_CLOSED)
        event_base_loopbreak(supervisor->base);
}

static void feed_syslog(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct supervisor *supervisor = context;
    syslog_send(supervisor->syslog);
    if (supervisor->syslog->behind)
        event_add(supervisor->syslog_room, NULL);
}

static void on_tick(evutil_socket_t fd, short what, void *context)
{
    struct supervisor *supervisor = context;
    audit_report_gap(supervisor->audit);
    if (reload_look(&supervisor->reload, RELOAD_WHEN_STILL))
        approvals_review(&supervisor->approvals);
    if (supervisor->syslog->run)
        feed_syslog(fd, what, supervisor);
}

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct supervisor *supervisor = context;
    if (supervisor->exit.timed_out)
        event_base_loopbreak(supervisor->base);
    supervisor->exit.timed_out = true;
    message_send_signal(supervisor->sandbox, MESSAGE_SIGNAL_GROUP, SIGTERM);
    evtimer_add(supervisor->deadline, CLOCK_AFTER(LIMITS_GRACE_MS));
}

/* A command that stops itself stops us too, so the kernel is to wake us when its time is up. */
static void set_deadline(struct supervisor *supervisor, int64_t ms)
{
    timer_t timer;
    const struct itimerspec when = {{1, 0}, {ms / 1000, ms % 1000 * 1000000}};
    if (timer_create(CLOCK_MONOTONIC,
                     &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT},
                     &timer) < 0 ||
        timer_settime(timer, 0, &when, NULL) < 0)
        error_fatal("cannot set a timer: %m");
    evtimer_add(supervisor->deadline, CLOCK_AFTER(ms));
}

void supervisor_stop_sandbox(const struct supervisor *supervisor)
{
    if (supervisor->init_clears_up)
        shutdown(supervisor->sandbox, SHUT_RDWR);
    else if (supervisor->init > 0)
        kill(supervisor->init, SIGKILL);
}

static void fail(struct supervisor *supervisor, const struct error *error)
{
    if (!supervisor->failed)
        supervisor->failure = *error;
    supervisor->failed = true;
}

static void finish(struct supervisor *supervisor)
{
    if (!supervisor->exited)
        supervisor_stop_sandbox(supervisor);
    tell_proxy(supervisor, MESSAGE_FINISH);
    release_terminal(supervisor);

    struct message message;
    while (message_await(supervisor->proxy.channel, ROUTE_PROXY_TO_SUPERVISOR, PROXY_FINISH_MS,
                         &message, NULL))
        hear_proxy(supervisor, &message);
    release_terminal(supervisor);
    struct error error;
    if (!proxy_process_reap(&supervisor->proxy, true, &error) && !supervisor->summary.is_complete)
        fail(supervisor, &error);
    if (supervisor->init)
        waitpid(supervisor->init, NULL, 0);
    if (!supervisor->exited && limits_ran_out_of_memory(supervisor->limit_state))
        supervisor->exit.wait_status = SIGKILL;
    else if (!supervisor->exited && !supervisor->exit.timed_out)
        fail(supervisor,
             &(struct error){"the sandbox's init process ended before the command did"});
}

/* poll needs no setting up, and serves a handful of descriptors as well as epoll. */
static struct event_base *new_base(void)
{
    struct event_config *config = memory_checked(event_config_new());
    event_config_avoid_method(config, "epoll");
    event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    if (!base)
        error_fatal("cannot start an event loop");
    return base;
}

static void open_desk(struct supervisor *supervisor)
{
    supervisor->reload =
        (struct reload){supervisor->rules,  supervisor->grants,   supervisor->audit,
                        &supervisor->proxy, supervisor->terminal, supervisor->scope};
    supervisor->approvals = (struct approvals){
        .audit = supervisor->audit,
        .proxy = &supervisor->proxy,
        .terminal = supervisor->terminal,
        .reload = &supervisor->reload,
        .approval_command = supervisor->approval_command,
        .timeout_ms = supervisor->rules->settings->approval_timeout_ms,
        .init = supervisor->init,
    };
    approvals_open(&supervisor->approvals, supervisor->base);
}

static bool open_ports(struct supervisor *supervisor)
{
    struct port_forwards *ports = &supervisor->ports;
    ports->proxy = &supervisor->proxy;
    ports->audit = supervisor->audit;
    ports->base = supervisor->base;
    for (enum port_forward_kind way = PORT_FROM_HOST; way <= PORT_PUBLISHED; way++) {
        SETTINGS_EACH(line, supervisor->rules->settings,
                      way == PORT_PUBLISHED ? KEY_PUBLISH : KEY_HOST_PORT) {
            struct error error;
            if (way == PORT_FROM_HOST)
                inner_sockets_wait(&ports->sockets, PORT_FORWARD_SOCKET_WAIT_MS);
            if (!port_forward_add(ports, way, line->value, &error)) {
                settings_refuse(line, &error, &error);
                fail(supervisor, &error);
                return false;
            }
        }
    }
    return true;
}

void supervisor_run(struct supervisor *supervisor, int master, int filter, json_t *facts)
{
    struct event_base *base = supervisor->base = new_base();
    const short always = EV_READ | EV_PERSIST;
    struct event *events[] = {
        event_new(base, -1, EV_PERSIST, on_tick, supervisor),
        event_new(base, supervisor->signals, always, on_signal, supervisor),
        event_new(base, supervisor->sandbox, supervisor->init ? always : 0, on_sandbox, supervisor),
        event_new(base, supervisor->proxy.channel, always, on_proxy, supervisor),
    };
    for (size_t i = 0; i < COUNT_OF(events); i++)
        event_add(memory_checked(events[i]), i == 0 ? CLOCK_AFTER(RELOAD_INTERVAL_MS) : NULL);
    supervisor->syslog_room = memory_checked(
        event_new(base, supervisor->syslog->socket, EV_WRITE, feed_syslog, supervisor));
    supervisor->deadline = memory_checked(evtimer_new(base, on_deadline, supervisor));
    if (supervisor->limit_state->limits.timeout_ms)
        set_deadline(supervisor, supervisor->limit_state->limits.timeout_ms);
    if (supervisor->terminal)
        terminal_start(supervisor->terminal, base, master);

    open_desk(supervisor);
    control_server_start(&supervisor->server, base, &supervisor->approvals, &supervisor->ports,
                         facts);
    if (!supervisor->init || open_ports(supervisor)) {
        message_send(supervisor->sandbox, &(struct message){.type = MESSAGE_START}, filter);
        event_base_dispatch(base);
    }

    for (size_t i = 0; i < COUNT_OF(events); i++)
        event_free(events[i]);
    event_free(supervisor->syslog_room);
    event_free(supervisor->deadline);
    control_server_stop(&supervisor->server);
    port_forward_close(&supervisor->ports);
    approvals_close(&supervisor->approvals);
    supervisor->typed_interrupt =
        supervisor->terminal && terminal_saw_interrupt(supervisor->terminal);
    finish(supervisor);
    const bool succeeded = supervisor->init && supervisor->exited &&
                           supervisor->exit.wait_status == 0 && !supervisor->exit.timed_out;
    if (supervisor->terminal && succeeded)
        terminal_keep_modes(supervisor->terminal);
    if (supervisor->terminal)
        terminal_close(supervisor->terminal);
    event_base_free(base);
}

void supervisor_pass_on_interrupt(const struct supervisor *supervisor)
{
    const int status = supervisor->exit.wait_status;
    if (supervisor->exited && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT &&
        (supervisor->interrupted || supervisor->typed_interrupt))
        signals_raise_default(SIGINT, supervisor->typed_interrupt);
}
