#include "launcher/terminal/tty.h"

#include "common/memory.h"

#include <fcntl.h>

/* Writes are limited, since bytes that the terminal does not accept have to be scanned again. */
enum { MAX_WRITE = 16 * 1024 };

static int first_terminal(int first, int second, int third)
{
    if (isatty(first))
        return first;
    if (isatty(second))
        return second;
    return isatty(third) ? third : -1;
}

/*
 * O_NONBLOCK on the inherited descriptor would change it for the shell too, so the terminal is
 * opened anew. After su, another user owns the device, and only /dev/tty or a dup is possible.
 */
static int reopen_first_terminal(int first, int second, int third)
{
    const int fd = first_terminal(first, second, third);
    if (fd < 0)
        return -1;
    AUTO_FREE char *link = memory_format("/proc/self/fd/%d", fd);
    const int copy = open(tcgetsid(fd) == getsid(0) ? "/dev/tty" : link,
                          O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (copy >= 0)
        return copy;
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

bool tty_open(struct tty *out)
{
    *out = (struct tty){
        .input = reopen_first_terminal(STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO),
        .output = reopen_first_terminal(STDOUT_FILENO, STDERR_FILENO, STDIN_FILENO),
    };
    return out->input >= 0;
}

bool tty_is_foreground(const struct tty *tty)
{
    const pid_t foreground = tcgetpgrp(tty->input);
    return foreground < 0 ? errno == ENOTTY : foreground == getpgrp();
}

static void ensure_watchdog(struct tty *tty)
{
    if (!tty->watchdog.pid)
        tty->watchdog = watchdog_start(tty->input, tty->output);
}

void tty_set_raw(struct tty *tty, bool raw)
{
    if (raw == tty->raw)
        return;
    if (raw) {
        if (tcgetattr(tty->input, &tty->saved) < 0)
            return;
    }
    struct termios modes = tty->saved;
    if (raw) {
        cfmakeraw(&modes);
        ensure_watchdog(tty);
        tty->watchdog.state->saved = tty->saved;
        tty->watchdog.state->applied = modes;
        tty->watchdog.state->raw = true;
    }
    /* In the background, the shell has taken the terminal back and set its own modes. */
    if (tty_is_foreground(tty))
        tcsetattr(tty->input, TCSANOW, &modes);
    tty->raw = tty->watchdog.state->raw = raw;
}

void tty_suspend_output(struct tty *tty, bool suspended)
{
    if (suspended != tty->output_suspended)
        tcflow(tty->output, suspended ? TCOOFF : TCOON);
    tty->output_suspended = suspended;
}

static void update_watchdog(struct tty *tty, struct mode_changes changes)
{
    if (!modes_are_default(&changes))
        ensure_watchdog(tty);
    if (tty->watchdog.pid)
        tty->watchdog.state->changes = changes;
}

/* This process can be killed before or after the write, so the watchdog is told of both states. */
ssize_t tty_write(struct tty *tty, struct reader bytes)
{
    bytes.length = bytes.length < MAX_WRITE ? bytes.length : MAX_WRITE;
    struct modes after = tty->modes;
    modes_follow(&after, bytes);
    update_watchdog(tty, modes_union(tty->modes.changes, after.changes));
    const ssize_t count = write(tty->output, bytes.data, bytes.length);
    if (count == (ssize_t)bytes.length)
        tty->modes = after;
    else if (count > 0)
        modes_follow(&tty->modes, (struct reader){bytes.data, (size_t)count});
    update_watchdog(tty, tty->modes.changes);
    return count;
}

void tty_keep_modes(struct tty *tty)
{
    tty->modes.changes = (struct mode_changes){0};
    update_watchdog(tty, tty->modes.changes);
}

void tty_close(struct tty *tty)
{
    tty_set_raw(tty, false);
    if (tty->watchdog.pid)
        watchdog_stop(&tty->watchdog);
    close(tty->input);
    close(tty->output);
}
