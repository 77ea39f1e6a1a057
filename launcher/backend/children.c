#include "launcher/backend/children.h"

#include "common/clock.h"

#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

int children_watch(void)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    return signalfd(-1, &children, SFD_NONBLOCK | SFD_CLOEXEC);
}

bool children_reap(int signals, pid_t command, struct exec_jobs *jobs, int supervisor,
                   struct message *exited)
{
    struct signalfd_siginfo ignored;
    while (read(signals, &ignored, sizeof ignored) > 0)
        continue;
    /* The command's CPU clock cannot be read once the command is reaped. */
    const uint64_t sampled_ms = clock_sampled_cpu_ms(command);
    for (;;) {
        int status;
        struct rusage usage;
        const pid_t pid = wait4(-1, &status, WNOHANG | WUNTRACED, &usage);
        if (pid <= 0)
            return false;
        if (!WIFSTOPPED(status))
            exec_jobs_report_exit(jobs, pid, status);
        if (pid != command)
            continue;
        if (WIFSTOPPED(status)) {
            message_send_signal(supervisor, MESSAGE_STOPPED, WSTOPSIG(status));
            continue;
        }
        const uint64_t cpu_ms = MAX(sampled_ms, clock_cpu_ms(&usage));
        *exited = (struct message){MESSAGE_EXITED,
                                   .as.exited = {.cpu_ms = cpu_ms, .wait_status = status}};
        return true;
    }
}

void children_signal_command(pid_t command, int terminal, const struct message *message)
{
    if (!command)
        return;
    const int signal = message->as.signal.number;
    const pid_t foreground = terminal < 0 ? -1 : tcgetpgrp(terminal);
    if (message->type == MESSAGE_SIGNAL)
        kill(command, signal);
    else if (message->type == MESSAGE_SIGNAL_GROUP)
        killpg(foreground > 1 && signal != SIGCONT ? foreground : command, signal);
}
