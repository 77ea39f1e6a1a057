#include "launcher/terminal/watchdog.h"

#include "common/clock.h"
#include "common/memory.h"
#include "launcher/confine/privileges.h"
#include "launcher/util/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* A terminal that takes no output for this long must not hold up the end of a run. */
enum { WRITE_WAIT_MS = 1000 };

/* An interactive shell may already have set its own line settings, which are then left alone. */
static void restore_line_settings(int input, const struct watchdog_state *state)
{
    struct termios now;
    tcflow(input, TCOON);
    if (tcgetattr(input, &now) < 0)
        return;
    if (now.c_lflag == state->applied.c_lflag && now.c_oflag == state->applied.c_oflag)
        tcsetattr(input, TCSANOW, &state->saved);
}

static void undo_changes(int output, const struct mode_changes *changes)
{
    AUTO_BUFFER struct buffer undo = {0};
    modes_write_undo(changes, &undo);
    const int64_t deadline = clock_ms() + WRITE_WAIT_MS;
    for (int64_t left = WRITE_WAIT_MS; undo.length > 0 && left > 0; left = deadline - clock_ms()) {
        if (poll(&(struct pollfd){.fd = output, .events = POLLOUT}, 1, (int)left) <= 0)
            return;
        const ssize_t count = write(output, buffer_bytes(&undo).data, undo.length);
        if (count < 0 && errno != EAGAIN)
            return;
        if (count > 0)
            buffer_drop(&undo, (size_t)count);
    }
}

static _Noreturn void run_watchdog(int input, int output, int parent_pipe,
                                   const struct watchdog_state *state)
{
    const int needed[] = {input, output, parent_pipe};
    fd_close_others(needed, COUNT_OF(needed));
    close_range(STDIN_FILENO, STDERR_FILENO, 0);
    privileges_erase_argv_and_environ();
    setpgid(0, 0);
    prctl(PR_SET_NAME, "sbx-keeper");
    char none;
    if (read(parent_pipe, &none, sizeof none) != 0)
        _exit(0);
    if (state->raw)
        restore_line_settings(input, state);
    undo_changes(output, &state->changes);
    _exit(0);
}

struct watchdog watchdog_start(int input, int output)
{
    struct watchdog_state *state =
        mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (state == MAP_FAILED)
        error_fatal("cannot start a process: %m");
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        error_fatal("cannot start a process: %m");
    const pid_t pid = fork();
    if (pid < 0)
        error_fatal("cannot start a process: %m");
    if (pid == 0)
        run_watchdog(input, output, ends[0], state);
    close(ends[0]);
    return (struct watchdog){pid, ends[1], state};
}

void watchdog_stop(const struct watchdog *watchdog)
{
    close(watchdog->parent_pipe);
    waitpid(watchdog->pid, NULL, 0);
    munmap(watchdog->state, sizeof *watchdog->state);
}
