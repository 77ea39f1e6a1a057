#include "launcher/commands/exec_streams.h"

#include "launcher/backend/stdio.h"
#include "launcher/util/fd.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

enum { CHUNK_SIZE = 64 * 1024 };

/* splice moves the file's offset and fills the pipe in one step, so a kill loses no byte. */
static _Noreturn void copy_input_to_output(void)
{
    while (splice(STDIN_FILENO, NULL, STDOUT_FILENO, NULL, CHUNK_SIZE, 0) > 0)
        continue;
    char chunk[CHUNK_SIZE];
    for (ssize_t count; (count = read(STDIN_FILENO, chunk, sizeof chunk)) > 0;) {
        if (!fd_write_all(STDOUT_FILENO, (struct reader){chunk, (size_t)count}))
            break;
    }
    _exit(0);
}

/* The child ends when the other end of its pipe is closed. */
static pid_t start_copying(int from, int to)
{
    const pid_t pid = fork();
    if (pid < 0)
        error_fatal("cannot start a process: %m");
    if (pid > 0)
        return pid;
    if (dup2(from, STDIN_FILENO) < 0)
        _exit(ERROR_EXIT_STATUS);
    if (dup2(to, STDOUT_FILENO) < 0)
        _exit(ERROR_EXIT_STATUS);
    close(STDERR_FILENO);
    fd_close_others(NULL, 0);
    copy_input_to_output();
}

static int duplicate(int fd)
{
    const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        error_fatal("cannot pass on a standard stream: %m");
    return copy;
}

static int open_pipe(struct exec_streams *streams, int fd)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        error_fatal("cannot make a pipe: %m");
    if (fd != STDIN_FILENO) {
        start_copying(ends[0], fd);
        close(ends[0]);
        return ends[1];
    }
    streams->feeder = start_copying(fd, ends[1]);
    streams->input_pipe = duplicate(ends[0]);
    close(ends[1]);
    return ends[0];
}

static int open_stream(struct exec_streams *streams, int fd, int terminal)
{
    if (isatty(fd))
        return duplicate(terminal);
    if (stdio_needs_protection(fd))
        return open_pipe(streams, fd);
    return duplicate(fd);
}

struct exec_streams exec_streams_open(int terminal)
{
    struct exec_streams streams = {.input_pipe = -1};
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        const int stream = open_stream(&streams, fd, terminal);
        streams.fds.items[streams.fds.count++] = stream;
    }
    return streams;
}

void exec_streams_finish(const struct exec_streams *streams)
{
    if (!streams->feeder)
        return;
    kill(streams->feeder, SIGKILL);
    waitpid(streams->feeder, NULL, 0);
    int unread = 0;
    ioctl(streams->input_pipe, FIONREAD, &unread);
    lseek(STDIN_FILENO, -(off_t)unread, SEEK_CUR);
    close(streams->input_pipe);
}
