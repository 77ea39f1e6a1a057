#include "launcher/supervisor/signals.h"

#include "common/memory.h"

#include <sys/signalfd.h>

static const int TERMINATING_SIGNALS[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
static const int OTHER_SIGNALS[] = {SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP, SIGCONT, SIGWINCH};

/* These are blocked and never read, so a call that would raise one fails or carries on instead. */
static const int SUPPRESSED_SIGNALS[] = {SIGPIPE, SIGXFSZ, SIGTTIN, SIGTTOU, SIGIO};

static void add_signals(sigset_t *set, const int *signals, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sigaddset(set, signals[i]);
}

static int open_signals(bool terminating_only, sigset_t *set)
{
    sigemptyset(set);
    add_signals(set, TERMINATING_SIGNALS, COUNT_OF(TERMINATING_SIGNALS));
    if (!terminating_only)
        add_signals(set, OTHER_SIGNALS, COUNT_OF(OTHER_SIGNALS));
    const int fd = signalfd(-1, set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (fd < 0)
        error_fatal("cannot watch for signals: %m");
    return fd;
}

int signals_block(sigset_t *previous)
{
    sigset_t set;
    const int fd = open_signals(false, &set);
    add_signals(&set, SUPPRESSED_SIGNALS, COUNT_OF(SUPPRESSED_SIGNALS));
    sigprocmask(SIG_BLOCK, &set, previous);
    signal(SIGCHLD, SIG_DFL);
    return fd;
}

void signals_raise_default(int signal, bool group)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    kill(group ? 0 : getpid(), signal);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

int signals_open_terminating(void)
{
    sigset_t set;
    return open_signals(true, &set);
}

bool signals_is_terminating(int signal)
{
    for (size_t i = 0; i < COUNT_OF(TERMINATING_SIGNALS); i++) {
        if (signal == TERMINATING_SIGNALS[i])
            return true;
    }
    return false;
}
