#include "launcher/backend/container/exec_monitor.h"

#include "common/message.h"
#include "launcher/backend/stdio.h"
#include "launcher/util/fd.h"

#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    RETRY_MS = 20, /* how soon to look again for a command that has a signal waiting */
    MAX_DEPTH = 8, /* of the engine's processes between the monitor and the command */
};

static bool is_in_container(pid_t pid)
{
    AUTO_FREE char *path = memory_format("/proc/%d/ns/pid", pid);
    struct stat its;
    if (stat(path, &its) < 0)
        return false;
    struct stat ours;
    if (stat("/proc/self/ns/pid", &ours) < 0)
        return false;
    return its.st_ino != ours.st_ino;
}

static void list_children(pid_t parent, pid_t **children, size_t *count)
{
    AUTO_FREE char *pattern = memory_format("/proc/%d/task/*/children", parent);
    glob_t lists = {0};
    glob(pattern, GLOB_NOSORT, NULL, &lists);
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        AUTO_FCLOSE FILE *file = fopen(lists.gl_pathv[i], "re");
        AUTO_FREE char *word = NULL;
        for (size_t size = 0; file && getdelim(&word, &size, ' ', file) > 1;)
            MEMORY_APPEND(*children, *count, (pid_t)strtol(word, NULL, 10));
    }
    globfree(&lists);
}

/* The command is the topmost descendant that is in the container. Returns 0 if there is none. */
static pid_t find_command(pid_t parent, int depth)
{
    AUTO_FREE pid_t *children = NULL;
    size_t count = 0;
    if (depth < MAX_DEPTH)
        list_children(parent, &children, &count);
    for (size_t i = 0; i < count; i++) {
        if (is_in_container(children[i]))
            return children[i];
        const pid_t found = find_command(children[i], depth + 1);
        if (found)
            return found;
    }
    return 0;
}

static void deliver(pid_t command, const struct message *message)
{
    const int signal = message->as.signal.number;
    if (message->type == MESSAGE_SIGNAL_GROUP) {
        if (killpg(command, signal) == 0)
            return;
    }
    kill(command, signal);
}

/* Delivers signals until the client exits. Fails if the supervisor closes the channel first. */
static bool serve(int channel, int client)
{
    enum { CLIENT, CHANNEL };
    struct pollfd watched[] = {[CLIENT] = {client, POLLIN, 0}, [CHANNEL] = {channel, POLLIN, 0}};
    while (poll(watched, COUNT_OF(watched), -1) > 0) {
        if (watched[CLIENT].revents)
            return true;
        if (watched[CHANNEL].revents & POLLHUP)
            return false;
        const pid_t command = find_command(getpid(), 0);
        struct message message;
        if (!command)
            poll(&watched[CLIENT], 1, RETRY_MS);
        else if (message_await(channel, ROUTE_SUPERVISOR_TO_SANDBOX, 0, &message, NULL))
            deliver(command, &message);
    }
    return false;
}

static _Noreturn void fail(int channel)
{
    exec_request_fail(channel);
    _exit(0);
}

/* Giving up a controlling terminal sends SIGHUP to its foreground, which is this process. */
static bool release_terminal(int terminal)
{
    signal(SIGHUP, SIG_IGN);
    const bool released = ioctl(terminal, TIOCNOTTY) == 0;
    signal(SIGHUP, SIG_IGN); /* discards the signal, if it is blocked */
    signal(SIGHUP, SIG_DFL);
    return released;
}

static _Noreturn void monitor_main(int channel, exec_monitor_client *client, const void *context)
{
    struct packet_fds fds = {0};
    if (!exec_request_receive(channel, &fds))
        fail(channel);
    struct exec_request request = {0};
    const int terminal = exec_request_adopt(&fds, &request);
    /* The first command could open a pty of the container's own, and read what the user types. */
    const bool passes_terminal = stdio_has_only_terminals();
    if (passes_terminal) {
        if (!release_terminal(terminal))
            fail(channel);
    }
    fd_close_others(&channel, 1);
    /* The engine's helper detaches from the client, and would no longer be a descendant. */
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        fail(channel);
    const pid_t pid = fork();
    if (pid < 0)
        fail(channel);
    if (pid == 0) {
        if (!stdio_take_foreground(passes_terminal ? -1 : terminal))
            error_fatal("cannot give the command its terminal: %m");
        client(context, &request, passes_terminal);
    }
    const int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0)
        fail(channel);
    if (!serve(channel, pidfd))
        _exit(0);
    struct message exited = {MESSAGE_EXITED, .as.exited = {0}};
    if (waitpid(pid, &exited.as.exited.wait_status, 0) < 0)
        fail(channel);
    /* Ctrl-C ends a client that relays the streams, and the command would not notice. */
    const int status = exited.as.exited.wait_status;
    const pid_t command = WIFSIGNALED(status) ? find_command(getpid(), 0) : 0;
    if (command)
        deliver(command, &(struct message){MESSAGE_SIGNAL_GROUP, .as.signal = {WTERMSIG(status)}});
    message_send(channel, &exited, -1);
    _exit(0);
}

/* The monitor is a grandchild, so that the caller need not reap it. */
void exec_monitor_start(int channel, exec_monitor_client *client, const void *context)
{
    const pid_t child = fork();
    if (child < 0) {
        exec_request_fail(channel);
        return;
    }
    if (child > 0) {
        waitpid(child, NULL, 0);
        return;
    }
    const pid_t monitor = fork();
    if (monitor < 0)
        fail(channel);
    if (monitor == 0)
        monitor_main(channel, client, context);
    _exit(0);
}
