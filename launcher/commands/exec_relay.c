#include "launcher/commands/exec_relay.h"

#include "common/memory.h"
#include "launcher/supervisor/exec_sessions.h"
#include "launcher/supervisor/signals.h"

#include <sys/signalfd.h>

static void release_terminal(struct terminal *terminal)
{
    if (!terminal)
        return;
    AUTO_CLOSE const int interrupt = signals_open_terminating();
    terminal_release(terminal, interrupt);
}

static void on_signal(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct exec_relay *relay = context;
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info)
        return;
    const int signal = (int)info.ssi_signo;
    if (signal == SIGTSTP) {
        release_terminal(relay->terminal);
        signals_raise_default(SIGTSTP, false);
    }
    if (signal == SIGTSTP || signal == SIGWINCH || signal == SIGCONT) {
        if (relay->terminal)
            terminal_refresh(relay->terminal);
        return;
    }
    /* A terminal's signals are meant for the whole job, and those of kill(1) for one process. */
    const bool for_job =
        info.ssi_code == SI_KERNEL || info.ssi_pid == (uint32_t)getpid() || signal == SIGHUP;
    relay->interrupted |= signal == SIGINT && for_job;
    message_send_signal(relay->connection, for_job ? MESSAGE_SIGNAL_GROUP : MESSAGE_SIGNAL, signal);
}

static void on_message(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct exec_relay *relay = context;
    const enum message_result result =
        message_receive(fd, ROUTE_SANDBOX_TO_SUPERVISOR, &relay->last, NULL);
    relay->has_last = result == MESSAGE_RECEIVED;
    if (result != MESSAGE_NONE)
        event_base_loopbreak(relay->base);
}

static struct event *watch(struct exec_relay *relay, int fd, event_callback_fn callback)
{
    struct event *event =
        memory_checked(event_new(relay->base, fd, EV_READ | EV_PERSIST, callback, relay));
    event_add(event, NULL);
    return event;
}

static void close_terminal(struct exec_relay *relay)
{
    relay->typed_interrupt = terminal_saw_interrupt(relay->terminal);
    release_terminal(relay->terminal);
    if (relay->has_last && exec_sessions_status(&relay->last) == 0)
        terminal_keep_modes(relay->terminal);
    terminal_close(relay->terminal);
}

void exec_relay_run(struct exec_relay *relay)
{
    relay->base = event_base_new();
    if (!relay->base)
        error_fatal("cannot start an event loop");
    struct event *signals = watch(relay, relay->signals, on_signal);
    struct event *messages = watch(relay, relay->connection, on_message);
    if (relay->terminal)
        terminal_start(relay->terminal, relay->base, relay->pty_master);
    event_base_dispatch(relay->base);
    event_free(signals);
    event_free(messages);
    if (relay->terminal)
        close_terminal(relay);
    event_base_free(relay->base);
}
