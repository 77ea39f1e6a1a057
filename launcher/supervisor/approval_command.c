#include "launcher/supervisor/approval_command.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static bool export_question(const struct question *question, const char *port, const char *run)
{
    if (setenv("SBX_NET_PORT", port, true) < 0)
        return false;
    if (setenv("SBX_NET_HOST", question->destination.host.text, true) < 0)
        return false;
    if (setenv("SBX_NET_PROGRAM", question->program, true) < 0)
        return false;
    if (question->offers_read_only) {
        if (setenv("SBX_NET_READ_ONLY", "1", true) < 0)
            return false;
    }
    return setenv("SBX_NET_RUN", run, true) == 0;
}

static _Noreturn void exec_approval_command(struct subprocess *program,
                                            const struct question *question, const char *run)
{
    AUTO_FREE char *port = memory_format("%u", question->destination.port);
    memory_strings_add(&program->words, question->destination.host.text);
    memory_strings_add(&program->words, port);
    if (setsid() < 0)
        error_fatal("%s: cannot start it: %m", program->option);
    if (!export_question(question, port, run))
        error_fatal("%s: cannot start it: %m", program->option);
    subprocess_exec_to(program, open("/dev/null", O_WRONLY));
}

int approval_command_start(struct approval_command *approval_command,
                           const struct question *question, const char *run)
{
    const pid_t pid = fork();
    if (pid == 0)
        exec_approval_command(&approval_command->program, question, run);
    if (pid < 0)
        return -1;
    approval_command->pid = pid;
    const int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0)
        approval_command_reap(approval_command, true);
    return pidfd;
}

int approval_command_reap(struct approval_command *approval_command, bool kill_first)
{
    if (kill_first) {
        kill(approval_command->pid, SIGKILL);
        killpg(approval_command->pid, SIGKILL);
    }
    int status = -1;
    waitpid(approval_command->pid, &status, 0);
    approval_command->pid = 0;
    return status;
}
