#include "launcher/backend/exec_streams.h"

#include "launcher/backend/stdio.h"
#include "launcher/util/fd.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { CHUNK_SIZE = 64 * 1024 };

/*
 * splice moves an input file's offset and fills the pipe in one step, so a kill loses no byte. In
 * an output file, splice would overwrite what other processes have written while it waited.
 */
static _Noreturn void copy_input_to_output(bool may_splice)
{
    while (may_splice && splice(STDIN_FILENO, NULL, STDOUT_FILENO, NULL, CHUNK_SIZE, 0) > 0)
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
    copy_input_to_output(from == STDIN_FILENO);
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
        streams->writers[fd] = start_copying(ends[0], fd);
        close(ends[0]);
        return ends[1];
    }
    streams->feeder = start_copying(fd, ends[1]);
    streams->input_pipe = duplicate(ends[0]);
    close(ends[1]);
    return ends[0];
}

static bool is_output_file(int fd, struct stat *status)
{
    if (fd == STDIN_FILENO)
        return false;
    if (fstat(fd, status) < 0)
        return false;
    return S_ISREG(status->st_mode);
}

/* After 2>&1 both streams share one pipe, which keeps the order of their lines. */
static int open_output_file(struct exec_streams *streams, int fd, const struct stat *file)
{
    struct stat output;
    if (fd == STDOUT_FILENO || !is_output_file(STDOUT_FILENO, &output))
        return open_pipe(streams, fd);
    if (output.st_dev != file->st_dev || output.st_ino != file->st_ino)
        return open_pipe(streams, fd);
    return duplicate(streams->fds.items[STDOUT_FILENO]);
}

static int open_stream(struct exec_streams *streams, int fd, int terminal,
                       enum output_files output_files)
{
    if (isatty(fd))
        return duplicate(terminal);
    struct stat file;
    if (output_files == OUTPUT_FILES_COPIED && is_output_file(fd, &file))
        return open_output_file(streams, fd, &file);
    if (stdio_needs_protection(fd))
        return open_pipe(streams, fd);
    return duplicate(fd);
}

struct exec_streams exec_streams_open(int terminal, enum output_files output_files)
{
    struct exec_streams streams = {.input_pipe = -1};
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        const int stream = open_stream(&streams, fd, terminal, output_files);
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

void exec_streams_flush(const struct exec_streams *streams)
{
    for (size_t i = 0; i < COUNT_OF(streams->writers); i++) {
        if (streams->writers[i])
            waitpid(streams->writers[i], NULL, 0);
    }
}
