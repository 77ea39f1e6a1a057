#include "launcher/supervisor/approval_command.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static _Noreturn void execute(struct program *program, const struct question *question,
                              const char *run)
{
    AUTO_FREE char *port = memory_format("%u", question->destination.port);
    memory_strings_add(&program->words, question->destination.host.text);
    memory_strings_add(&program->words, port);
    if (setsid() < 0 || setenv("SBX_NET_PORT", port, true) < 0 ||
        setenv("SBX_NET_HOST", question->destination.host.text, true) < 0 ||
        setenv("SBX_NET_PROGRAM", question->program, true) < 0 ||
        setenv("SBX_NET_RUN", run, true) < 0)
        error_fatal("%s: cannot start it: %m", program->option);
    program_execute(program, open("/dev/null", O_WRONLY));
}

int delegate_start(struct delegate *delegate, const struct question *question, const char *run)
{
    const pid_t pid = fork();
    if (pid == 0)
        execute(&delegate->program, question, run);
    if (pid < 0)
        return -1;
    delegate->pid = pid;
    const int ended = (int)syscall(SYS_pidfd_open, pid, 0);
    if (ended < 0)
        delegate_reap(delegate, true);
    return ended;
}

int delegate_reap(struct delegate *delegate, bool kill_first)
{
    if (kill_first) {
        kill(delegate->pid, SIGKILL);
        killpg(delegate->pid, SIGKILL);
    }
    int status = -1;
    waitpid(delegate->pid, &status, 0);
    delegate->pid = 0;
    return status;
}
