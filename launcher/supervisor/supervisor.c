#include "launcher/supervisor/supervisor.h"

#include "common/clock.h"
#include "common/text.h"
#include "launcher/config/values.h"
#include "launcher/supervisor/signals.h"

#include <sys/signalfd.h>
#include <sys/wait.h>

/* The proxy takes two seconds at most to deliver what the command had sent. */
enum { PROXY_FINISH_MS = 10000 };

/*
 * The ticks before each try to sleep. Closing a watch takes longer than a whole short run, and
 * setting one at each tick would cost more than polling, in a busy folder or where it fails.
 */
enum { TICKS_BEFORE_SLEEP = 8 };

enum loop_event {
    EVENT_TICK,
    EVENT_ALLOWLISTS,
    EVENT_SIGNAL,
    EVENT_SANDBOX,
    EVENT_TRACER,
    EVENT_SYSLOG_WRITABLE,
    EVENT_DEADLINE,
    EVENT_COUNT
};

struct supervisor {
    const struct supervisor_args *args;
    struct run_result *result;
    struct event_base *base;
    struct event *events[EVENT_COUNT];
    struct event *worker_events[GATEWAY_MAX_WORKERS];
    struct late_inspection late_inspection;
    struct reload reload;
    struct approvals approvals;
    struct links links;
    struct port_forwards ports;
    struct control_server control_server;
    struct inside_server inside_server;
    struct pid_file_watch pid_files;
    struct path_watch allowlists;
    unsigned ticks;
    bool log_has_failed; /* The proxy says so only once, so the tick never sleeps again. */
    bool stop_requested; /* we got SIGTSTP, and the command has yet to stop */
};

static void send_to_proxy(const struct supervisor *supervisor, enum message_type type)
{
    for (const struct proxy_process *worker = supervisor->args->proxy; worker;
         worker = worker->next)
        proxy_process_send(worker, &(struct message){.type = type}, -1);
}

static void signal_sandbox(const struct supervisor *supervisor, enum message_type type, int signal)
{
    if (supervisor->args->sandbox)
        message_send_signal(supervisor->args->sandbox->channel, type, signal);
}

static void release_terminal(struct terminal *terminal)
{
    if (!terminal)
        return;
    AUTO_CLOSE const int interrupt = signals_open_terminating();
    terminal_release(terminal, interrupt);
}

static void reload_rules(struct supervisor *supervisor, enum reload_mode mode)
{
    if (reload_poll(&supervisor->reload, mode))
        approvals_review(&supervisor->approvals);
}

static void start_ticks(struct supervisor *supervisor)
{
    if (!event_pending(supervisor->events[EVENT_TICK], EV_TIMEOUT, NULL))
        event_add(supervisor->events[EVENT_TICK], CLOCK_AFTER(RELOAD_INTERVAL_MS));
}

/* When the command stops, the supervisor stops too, so that the shell sees its job as stopped. */
static void suspend(struct supervisor *supervisor)
{
    struct terminal *terminal = supervisor->args->terminal;
    const bool has_keys = terminal && terminal_captures_signal_keys(terminal);
    if (!has_keys && !supervisor->stop_requested)
        return;
    supervisor->stop_requested = false;
    send_to_proxy(supervisor, MESSAGE_PAUSE);
    shared_scan_stop(&supervisor->pid_files.shared);
    release_terminal(terminal);
    signals_raise_default(SIGTSTP, has_keys);

    /* The rules may have changed while the job was stopped. */
    reload_rules(supervisor, RELOAD_IMMEDIATELY);
    send_to_proxy(supervisor, MESSAGE_RESUME);
    if (terminal)
        terminal_refresh(terminal);
    signal_sandbox(supervisor, MESSAGE_SIGNAL_GROUP, SIGCONT);
}

static void handle_signal_without_command(struct supervisor *supervisor, int signal)
{
    supervisor->stop_requested = signal == SIGTSTP;
    if (supervisor->stop_requested)
        suspend(supervisor);
    supervisor->result->exited |= signals_is_terminating(signal);
    if (supervisor->result->exited)
        event_base_loopbreak(supervisor->base);
}

static void on_signal(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct supervisor *supervisor = context;
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info)
        return;
    const int signal = (int)info.ssi_signo;
    if (signal == SIGWINCH || signal == SIGCONT) {
        if (supervisor->args->terminal)
            terminal_refresh(supervisor->args->terminal);
        return;
    }
    if (!supervisor->args->sandbox) {
        handle_signal_without_command(supervisor, signal);
        return;
    }
    /* A terminal's signals are meant for the whole job, and those of kill(1) for one process. */
    const bool for_job = info.ssi_code == SI_KERNEL || info.ssi_pid == (uint32_t)getpid() ||
                         signal == SIGHUP || signal == SIGTSTP;
    supervisor->stop_requested |= signal == SIGTSTP;
    supervisor->result->interrupted |= signal == SIGINT && for_job;
    signal_sandbox(supervisor, for_job ? MESSAGE_SIGNAL_GROUP : MESSAGE_SIGNAL, signal);
}

static void log_remount(struct supervisor *supervisor, const struct message_remount *remount,
                        bool restored)
{
    const struct mount_plan *plan = supervisor->args->plan;
    if (remount->index >= plan->count)
        return;
    const char *path = plan->entries[remount->index].path;
    audit_remount(supervisor->args->audit, path, restored);
    if (restored)
        return;
    supervisor->result->failed = true;
    error_format(&supervisor->result->failure,
                 "%s was replaced and cannot be protected again (%s), so the run was ended", path,
                 strerror(remount->error));
}

static void record_exit(struct run_result *result, const struct message_exited *exited)
{
    result->exited = true;
    result->exit.wait_status = exited->wait_status;
    result->exit.cpu_ms = exited->cpu_ms;
    result->exit.limits_hit = exited->limits_hit;
}

static void on_sandbox(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct supervisor *supervisor = context;
    struct message message;
    const enum message_result result =
        message_receive(fd, ROUTE_SANDBOX_TO_SUPERVISOR, &message, NULL);
    if (result == MESSAGE_CLOSED)
        event_base_loopbreak(supervisor->base);
    if (result != MESSAGE_RECEIVED)
        return;
    if (message.type == MESSAGE_EXITED) {
        record_exit(supervisor->result, &message.as.exited);
        event_base_loopbreak(supervisor->base);
    } else if (message.type == MESSAGE_FILES_ADDED) {
        late_inspection_report(&supervisor->late_inspection, message.as.files_added.error);
    } else if (message.type == MESSAGE_STOPPED) {
        suspend(supervisor);
    } else if (message.type == MESSAGE_REMOUNTED || message.type == MESSAGE_UNPROTECTED) {
        log_remount(supervisor, &message.as.remount, message.type == MESSAGE_REMOUNTED);
    }
}

/* Takes ownership of `fd`, the message's descriptor. */
static void take_proxy_report(struct supervisor *supervisor, struct proxy_process *worker,
                              const struct message *message, int fd)
{
    if (message->type == MESSAGE_TLS_HELPER_WANTED)
        proxy_process_start_tls_helper(worker, supervisor->args->tls_helper, fd);
    memory_auto_close(&fd);
    summary_add(&supervisor->result->summary, message);
    if (message->type == MESSAGE_LOG_FAILED)
        terminal_notify(
            supervisor->args->terminal,
            "cannot write the audit log (%s); new connections are refused while that lasts",
            strerror(message->as.log_failed.error));
}

static void on_proxy(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct supervisor *supervisor = context;
    struct proxy_process *worker = supervisor->args->proxy;
    while (worker->channel != fd)
        worker = worker->next;
    struct message message;
    int attached = -1;
    const enum message_result result =
        message_receive(fd, ROUTE_PROXY_TO_SUPERVISOR, &message, &attached);
    if (result == MESSAGE_CLOSED)
        event_base_loopbreak(supervisor->base);
    if (result != MESSAGE_RECEIVED)
        return;
    if (message.type == MESSAGE_LOG_FAILED) {
        supervisor->log_has_failed = true;
        start_ticks(supervisor);
    }
    if (message.type == MESSAGE_QUESTION)
        approvals_add(&supervisor->approvals, worker, &message.as.question);
    if (message.type == MESSAGE_SOCKET_WANTED)
        port_forward_send_socket(&supervisor->ports, message.as.socket_request.family == AF_INET
                                                         ? ADDRESS_V4
                                                         : ADDRESS_V6);
    if (message.type == MESSAGE_INSIDE_CLIENT)
        inside_server_add(&supervisor->inside_server, message.as.inside.service, attached);
    take_proxy_report(supervisor, worker, &message, attached);
}

/* An empty reply tells xdg-open that the link waits for the user. */
static void on_link(void *context, const char *url, char reply[INSIDE_SERVER_LINK_REPLY_SIZE])
{
    struct supervisor *supervisor = context;
    const bool user_is_present = supervisor->approvals.presence == PRESENCE_PRESENT;
    struct error error;
    if (!links_add(&supervisor->links, url, user_is_present, &error))
        text_copy(reply, INSIDE_SERVER_LINK_REPLY_SIZE, error.text);
}

static void send_to_syslog(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct supervisor *supervisor = context;
    syslog_send(supervisor->args->syslog);
    if (supervisor->args->syslog->behind)
        event_add(supervisor->events[EVENT_SYSLOG_WRITABLE], NULL);
}

static void on_allowlist_change(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    reload_rules(context, RELOAD_WHEN_STABLE);
    start_ticks(context);
}

static void sleep_until_change(struct supervisor *supervisor)
{
    if (!reload_watch(&supervisor->reload, &supervisor->allowlists))
        return;
    struct event **change = &supervisor->events[EVENT_ALLOWLISTS];
    if (!*change)
        *change = memory_checked(event_new(supervisor->base, supervisor->allowlists.fd, EV_READ,
                                           on_allowlist_change, supervisor));
    if (event_add(*change, NULL) == 0)
        event_del(supervisor->events[EVENT_TICK]);
}

static void on_tick(evutil_socket_t fd, short what, void *context)
{
    struct supervisor *supervisor = context;
    const bool log_works = audit_report_gap(supervisor->args->audit) && !supervisor->log_has_failed;
    reload_rules(supervisor, RELOAD_WHEN_STABLE);
    if (supervisor->args->syslog->run)
        send_to_syslog(fd, what, supervisor);
    else if (++supervisor->ticks % TICKS_BEFORE_SLEEP == 0 && log_works)
        sleep_until_change(supervisor);
}

/* The first call is at --timeout, and the second at the end of the grace period after that. */
static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct supervisor *supervisor = context;
    if (supervisor->result->exit.timed_out)
        event_base_loopbreak(supervisor->base);
    supervisor->result->exit.timed_out = true;
    signal_sandbox(supervisor, MESSAGE_SIGNAL_GROUP, SIGTERM);
    evtimer_add(supervisor->events[EVENT_DEADLINE], CLOCK_AFTER(LIMITS_GRACE_MS));
}

/* A command that stops itself stops the supervisor too, so a kernel timer sends SIGCONT in time. */
static void set_deadline(struct supervisor *supervisor, int64_t ms)
{
    timer_t timer;
    struct sigevent wake = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    const struct itimerspec when = {{1, 0}, {ms / 1000, ms % 1000 * 1000000}};
    if (timer_create(CLOCK_MONOTONIC, &wake, &timer) < 0)
        error_fatal("cannot set a timer: %m");
    if (timer_settime(timer, 0, &when, NULL) < 0)
        error_fatal("cannot set a timer: %m");
    evtimer_add(supervisor->events[EVENT_DEADLINE], CLOCK_AFTER(ms));
}

/* The first failure is the cause of any later one, so it is the one to report. */
static void fail(struct run_result *result, const struct error *error)
{
    if (!result->failed)
        result->failure = *error;
    result->failed = true;
}

static bool check_pid_files(struct supervisor *supervisor)
{
    struct error error;
    if (pid_file_watch_poll(&supervisor->pid_files, &error))
        return true;
    fail(supervisor->result, &error);
    return false;
}

static void on_pid_file_failure(void *context, const struct error *error)
{
    struct supervisor *supervisor = context;
    fail(supervisor->result, error);
    event_base_loopbreak(supervisor->base);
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

static struct event *new_event(struct supervisor *supervisor, enum loop_event index, int fd,
                               short what, event_callback_fn callback)
{
    supervisor->events[index] =
        memory_checked(event_new(supervisor->base, fd, what, callback, supervisor));
    return supervisor->events[index];
}

static void on_tracer(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct supervisor *supervisor = context;
    fail(supervisor->result, &(struct error){"the tracer ended before the command did"});
    event_base_loopbreak(supervisor->base);
}

static void start_events(struct supervisor *supervisor)
{
    const struct supervisor_args *args = supervisor->args;
    const short readable = EV_READ | EV_PERSIST;
    new_event(supervisor, EVENT_TICK, -1, EV_PERSIST, on_tick);
    start_ticks(supervisor);
    event_add(new_event(supervisor, EVENT_SIGNAL, args->signals, readable, on_signal), NULL);
    if (args->sandbox)
        event_add(
            new_event(supervisor, EVENT_SANDBOX, args->sandbox->channel, readable, on_sandbox),
            NULL);
    for (const struct proxy_process *worker = args->proxy; worker; worker = worker->next) {
        supervisor->worker_events[worker->index] = memory_checked(
            event_new(supervisor->base, worker->channel, readable, on_proxy, supervisor));
        event_add(supervisor->worker_events[worker->index], NULL);
    }
    if (args->tracer_channel >= 0)
        event_add(new_event(supervisor, EVENT_TRACER, args->tracer_channel, EV_READ, on_tracer),
                  NULL);
    new_event(supervisor, EVENT_SYSLOG_WRITABLE, args->syslog->socket, EV_WRITE, send_to_syslog);
    new_event(supervisor, EVENT_DEADLINE, -1, 0, on_deadline);
    if (args->limit_state->limits.timeout_ms)
        set_deadline(supervisor, args->limit_state->limits.timeout_ms);
}

static void start_services(struct supervisor *supervisor)
{
    const struct supervisor_args *args = supervisor->args;
    if (args->terminal)
        terminal_start(args->terminal, supervisor->base, args->pty_master);
    supervisor->late_inspection = (struct late_inspection){
        .is_settled = args->inspects,
        .base = supervisor->base,
        .sandbox = args->can_add_files ? args->sandbox : NULL,
        .plan = args->plan,
        .proxy = args->proxy,
        .terminal = args->terminal,
        .run = args->audit->run,
        .helper = *args->tls_helper,
    };
    supervisor->reload = (struct reload){
        .rules = args->rules,
        .grants = args->grants,
        .audit = args->audit,
        .proxy = args->proxy,
        .terminal = args->terminal,
        .late_inspection = &supervisor->late_inspection,
    };
    supervisor->links = (struct links){
        .grants = args->grants,
        .audit = args->audit,
        .terminal = args->terminal,
        .ports = &supervisor->ports,
        .base = supervisor->base,
    };
    supervisor->approvals = (struct approvals){
        .links = &supervisor->links,
        .audit = args->audit,
        .proxy = args->proxy,
        .terminal = args->terminal,
        .reload = &supervisor->reload,
        .approval_command = args->approval_command,
        .timeout_ms = args->rules->settings->approval_timeout_ms,
        .offers_read_only = args->rules->settings->strict,
        .init = args->sandbox ? args->sandbox->pid : 0,
    };
    approvals_open(&supervisor->approvals, supervisor->base);
    supervisor->ports = (struct port_forwards){
        .sockets.channel = args->ports_channel,
        .reserved = args->proxy_ports,
        .proxy = args->proxy,
        .audit = args->audit,
        .base = supervisor->base,
    };
    secret_refresh_start(args->secret_refresh, supervisor->base, args->proxy, args->audit);
    supervisor->pid_files = args->pid_files;
    pid_file_watch_start(&supervisor->pid_files, supervisor->base, on_pid_file_failure, supervisor);
    port_forward_open(&supervisor->ports);
    supervisor->control_server = args->control_server;
    supervisor->control_server.execs = (struct exec_sessions){
        .sandbox = args->sandbox,
        .settings = args->rules->settings,
        .audit = args->audit,
        .base = supervisor->base,
    };
    control_server_start(&supervisor->control_server, supervisor->base, &supervisor->approvals,
                         &supervisor->ports, args->facts);
    supervisor->inside_server = (struct inside_server){
        .base = supervisor->base,
        .answers = args->inside_answers,
        .approvals = &supervisor->approvals,
        .control_server = &supervisor->control_server,
        .on_link = on_link,
        .link_context = supervisor,
    };
}

/* A file is shared by all worktrees of a project, so its published ports may move. */
static bool forward_line(struct supervisor *supervisor, const struct setting *line,
                         enum port_forward_kind kind, struct error *error)
{
    struct port_pairs pairs;
    if (!values_split_ports(line->value, &pairs, error))
        return false;
    for (int i = 0; i < pairs.count; i++) {
        if (kind == PORT_FROM_HOST)
            inner_sockets_wait(&supervisor->ports.sockets, PORT_FORWARD_SOCKET_WAIT_MS);
        const uint16_t wanted = (uint16_t)(pairs.first + i);
        struct port_request request = {kind, wanted, (uint16_t)(pairs.second + i),
                                       .may_move =
                                           kind == PORT_PUBLISHED && line->layer != LAYER_OPTION};
        if (!port_forward_add(&supervisor->ports, &request, error))
            return false;
        if (request.listen != wanted)
            terminal_notify(
                supervisor->args->terminal,
                "port %u of the host is busy, so port %u inside is published at localhost:%u",
                wanted, request.target, request.listen);
    }
    return true;
}

static bool forward_ports(struct supervisor *supervisor, enum key_id key,
                          enum port_forward_kind kind)
{
    SETTINGS_EACH(line, supervisor->args->rules->settings, key) {
        struct error error;
        if (!forward_line(supervisor, line, kind, &error)) {
            settings_refuse(line, &error, &error);
            fail(supervisor->result, &error);
            return false;
        }
    }
    return true;
}

static bool start_command(struct supervisor *supervisor)
{
    const struct supervisor_args *args = supervisor->args;
    if (!args->sandbox)
        return true;
    if (!forward_ports(supervisor, KEY_HOST_PORT, PORT_FROM_HOST))
        return false;
    if (!forward_ports(supervisor, KEY_PUBLISH, PORT_PUBLISHED))
        return false;
    if (!check_pid_files(supervisor))
        return false;
    message_send(args->sandbox->channel, &(struct message){.type = MESSAGE_START},
                 args->seccomp_filter);
    return true;
}

static void stop_services(struct supervisor *supervisor)
{
    for (size_t i = 0; i < EVENT_COUNT; i++) {
        if (supervisor->events[i])
            event_free(supervisor->events[i]);
    }
    path_watch_close(&supervisor->allowlists);
    for (const struct proxy_process *worker = supervisor->args->proxy; worker;
         worker = worker->next)
        event_free(supervisor->worker_events[worker->index]);
    inside_server_stop(&supervisor->inside_server);
    control_server_stop(&supervisor->control_server);
    links_close(&supervisor->links);
    port_forward_close(&supervisor->ports);
    pid_file_watch_end(&supervisor->pid_files);
    approvals_close(&supervisor->approvals);
    secret_refresh_stop(supervisor->args->secret_refresh);
}

static void finish_worker(struct supervisor *supervisor, struct proxy_process *worker)
{
    struct summary *summary = &supervisor->result->summary;
    summary->is_complete = false;
    struct message message;
    for (int fd; !summary->is_complete && message_await(worker->channel, ROUTE_PROXY_TO_SUPERVISOR,
                                                        PROXY_FINISH_MS, &message, &fd);)
        take_proxy_report(supervisor, worker, &message, fd);

    /* The worker has closed its connections and written its records, so `run_free` may reap it. */
    if (summary->is_complete) {
        kill(worker->pid, SIGKILL);
        return;
    }
    struct error error;
    if (!proxy_process_reap(worker, true, &error))
        fail(supervisor->result, &error);
}

static void finish_proxy(struct supervisor *supervisor)
{
    const struct supervisor_args *args = supervisor->args;
    send_to_proxy(supervisor, MESSAGE_FINISH);
    release_terminal(args->terminal);
    for (struct proxy_process *worker = args->proxy; worker; worker = worker->next)
        finish_worker(supervisor, worker);
    late_inspection_end(&supervisor->late_inspection);
    release_terminal(args->terminal); /* The last reports may have queued a notice. */
}

static void finish(struct supervisor *supervisor)
{
    const struct sandbox *sandbox = supervisor->args->sandbox;
    struct run_result *result = supervisor->result;
    if (sandbox && !result->exited)
        sandbox->backend->stop(sandbox, STOP_RUN_ENDS);
    finish_proxy(supervisor);
    result->has_unreaped_sandbox = sandbox && result->exited && sandbox->backend->is_empty_at_exit;
    if (sandbox && !result->has_unreaped_sandbox)
        waitpid(sandbox->pid, NULL, 0);
    if (result->exited)
        return;
    /* The kernel's OOM killer may have taken init along with the command. */
    if (limits_ran_out_of_memory(supervisor->args->limit_state))
        result->exit.wait_status = SIGKILL;
    else if (!result->exit.timed_out)
        fail(result, &(struct error){"the sandbox's init process ended before the command did"});
}

static void close_terminal(const struct supervisor_args *args, const struct run_result *result)
{
    if (!args->terminal)
        return;
    const bool succeeded =
        args->sandbox && result->exited && result->exit.wait_status == 0 && !result->exit.timed_out;
    if (succeeded)
        terminal_keep_modes(args->terminal);
    terminal_close(args->terminal);
}

void supervisor_run(const struct supervisor_args *args, struct run_result *result)
{
    struct supervisor supervisor = {.args = args, .result = result, .base = new_base()};
    result->summary.is_strict = args->rules->settings->strict;
    start_events(&supervisor);
    start_services(&supervisor);
    if (start_command(&supervisor))
        event_base_dispatch(supervisor.base);
    /* Init has killed the command's processes by now, so none can see what the host is asked. */
    if (result->exited)
        port_forward_find_missing(&supervisor.ports, &result->summary.host_ports);
    stop_services(&supervisor);
    result->typed_interrupt = args->terminal && terminal_saw_interrupt(args->terminal);
    finish(&supervisor);
    close_terminal(args, result);
    event_base_free(supervisor.base);
}

void supervisor_pass_on_interrupt(const struct run_result *result)
{
    const int status = result->exit.wait_status;
    const bool died_of_sigint = result->exited && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;
    if (died_of_sigint && (result->interrupted || result->typed_interrupt))
        signals_raise_default(SIGINT, result->typed_interrupt);
}
