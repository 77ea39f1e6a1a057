#include "launcher/terminal/tty.h"

#include "common/memory.h"

#include <fcntl.h>

/* What the terminal does not take of one write is scanned again for the next. */
enum { MAX_WRITE = 16 * 1024 };

/*
 * O_NONBLOCK on the inherited descriptor would change it for the shell too, so the terminal is
 * opened anew. After su it belongs to someone else, and only /dev/tty or a plain copy is left.
 */
static int open_first_of(int first, int second, int third)
{
    const int fd = isatty(first) ? first : isatty(second) ? second : isatty(third) ? third : -1;
    if (fd < 0)
        return -1;
    AUTO_FREE char *link = memory_format("/proc/self/fd/%d", fd);
    const int copy = open(tcgetsid(fd) == getsid(0) ? "/dev/tty" : link,
                          O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    return copy >= 0 ? copy : fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

bool console_open(struct console *out)
{
    *out = (struct console){
        .input = open_first_of(STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO),
        .output = open_first_of(STDOUT_FILENO, STDERR_FILENO, STDIN_FILENO),
    };
    return out->input >= 0;
}

bool console_is_ours(const struct console *console)
{
    const pid_t foreground = tcgetpgrp(console->input);
    return foreground < 0 ? errno == ENOTTY : foreground == getpgrp();
}

static void need_keeper(struct console *console)
{
    if (!console->keeper.pid)
        console->keeper = keeper_start(console->input, console->output);
}

void console_set_raw(struct console *console, bool raw)
{
    if (raw == console->raw || (raw && tcgetattr(console->input, &console->saved) < 0))
        return;
    struct termios modes = console->saved;
    if (raw) {
        cfmakeraw(&modes);
        need_keeper(console);
        console->keeper.note->saved = console->saved;
        console->keeper.note->applied = modes;
        console->keeper.note->raw = true;
    }
    if (console_is_ours(console)) /* else the shell has taken it back, and set its own */
        tcsetattr(console->input, TCSANOW, &modes);
    console->raw = console->keeper.note->raw = raw;
}

void console_hold(struct console *console, bool held)
{
    if (held != console->held)
        tcflow(console->output, held ? TCOOFF : TCOON);
    console->held = held;
}

static void tell_keeper(struct console *console, struct mode_changes changes)
{
    if (!modes_are_default(&changes))
        need_keeper(console);
    if (console->keeper.pid)
        console->keeper.note->changes = changes;
}

/* We can be killed on either side of the write, so meanwhile the keeper is ready for both. */
ssize_t console_write(struct console *console, struct reader bytes)
{
    bytes.length = bytes.length < MAX_WRITE ? bytes.length : MAX_WRITE;
    struct modes after = console->modes;
    modes_follow(&after, bytes);
    tell_keeper(console, modes_union(console->modes.changes, after.changes));
    const ssize_t count = write(console->output, bytes.data, bytes.length);
    if (count == (ssize_t)bytes.length)
        console->modes = after;
    else if (count > 0)
        modes_follow(&console->modes, (struct reader){bytes.data, (size_t)count});
    tell_keeper(console, console->modes.changes);
    return count;
}

void console_keep_modes(struct console *console)
{
    console->modes.changes = (struct mode_changes){0};
    tell_keeper(console, console->modes.changes);
}

void console_close(struct console *console)
{
    console_set_raw(console, false);
    if (console->keeper.pid)
        keeper_stop(&console->keeper);
    close(console->input);
    close(console->output);
}
