#include "launcher/terminal/keeper.h"

#include "common/memory.h"
#include "launcher/confine/privileges.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* An interactive shell may be quicker, and then the modes are its business. */
static _Noreturn void keep(int terminal, int lifeline, const struct keeper_note *note)
{
    const int needed[] = {terminal, lifeline};
    privileges_close_others(needed, COUNT_OF(needed));
    close_range(STDIN_FILENO, STDERR_FILENO, 0);
    privileges_forget_origin();
    setpgid(0, 0);
    prctl(PR_SET_NAME, "sbx-keeper");
    char none;
    struct termios now;
    if (read(lifeline, &none, sizeof none) == 0 && note->raw && tcflow(terminal, TCOON) == 0 &&
        tcgetattr(terminal, &now) == 0 && now.c_lflag == note->applied.c_lflag &&
        now.c_oflag == note->applied.c_oflag)
        tcsetattr(terminal, TCSANOW, &note->saved);
    _exit(0);
}

struct keeper keeper_start(int terminal)
{
    struct keeper_note *note =
        mmap(NULL, sizeof *note, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int ends[2];
    const pid_t pid = note == MAP_FAILED || pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (pid < 0)
        error_fatal("cannot start a process: %m");
    if (pid == 0)
        keep(terminal, ends[0], note);
    close(ends[0]);
    return (struct keeper){pid, ends[1], note};
}

void keeper_stop(const struct keeper *keeper)
{
    close(keeper->lifeline);
    waitpid(keeper->pid, NULL, 0);
    munmap(keeper->note, sizeof *keeper->note);
}
