#include "launcher/backend/container/init_host.h"

#include "launcher/backend/container/init_check.h"
#include "launcher/backend/container/init_setup.h"
#include "launcher/backend/container/mount_check.h"

#include <fcntl.h>
#include <sys/syscall.h>

static bool check_mounts(pid_t pid, const struct container_mounts *mounts, struct error *error)
{
    AUTO_FREE char *path = memory_format("/proc/%d/root", pid);
    AUTO_CLOSE const int root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0)
        return error_set(error, "cannot check the container's mounts in %s: %m", path);
    return mount_check_all(mounts, root, error);
}

bool init_host_check(struct init_host *host, const struct container_mounts *mounts,
                     struct error *error)
{
    const pid_t pid = init_check_peer(host->channel, error);
    if (pid < 0)
        return false;
    host->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (host->pidfd < 0)
        return error_set(error, "cannot watch the container's process: %m");
    host->pid = pid;
    if (!check_mounts(pid, mounts, error))
        return false;
    if (!limit_watch_begin(&host->limits, host->spec->limit_state, pid))
        return error_set(error, "the engine did not apply --memory, --cpu or --pids; without "
                                "root, it needs those cgroup controllers delegated to you");
    return true;
}

/* The user's terminal stays outside. Init replaces /dev/null with a pty of the container's. */
static bool send_setup(struct init_host *host)
{
    AUTO_CLOSE const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    host->streams = exec_streams_open(nothing, OUTPUT_FILES_COPIED);
    const bool sent = init_setup_send(host->channel, host->spec, host->streams.fds);
    packet_close_fds(&host->streams.fds);
    return sent;
}

static bool is_pty_master(int fd)
{
    return ioctl(fd, TIOCGPTN, &(unsigned){0}) == 0;
}

bool init_host_set_up(struct init_host *host, bool capturing, struct error *error)
{
    if (!send_setup(host))
        return error_set(error, "cannot send the container its command: %m");
    struct message reply;
    AUTO_CLOSE int master = -1;
    if (!message_await(host->channel, ROUTE_SANDBOX_TO_SUPERVISOR, -1, &reply, &master))
        return error_set(error, "the container's init ended before it was ready");
    const bool has_right_fd = host->spec->pty.wanted ? is_pty_master(master) : master < 0;
    if (reply.type != MESSAGE_SANDBOX_READY || !has_right_fd)
        return error_set(error, "the container's init sent a wrong reply");
    message_send(host->spec->supervisor,
                 &(struct message){MESSAGE_SANDBOX_READY, .as.ready = {capturing}}, master);
    return true;
}

/* Returns false once the supervisor has closed its channel. */
static bool pass_down(const struct init_host *host)
{
    struct message message;
    AUTO_CLOSE int attached = -1;
    const enum message_result result =
        message_receive(host->spec->supervisor, ROUTE_SUPERVISOR_TO_SANDBOX, &message, &attached);
    if (result == MESSAGE_RECEIVED)
        message_send(host->channel, &message, attached);
    return result != MESSAGE_CLOSED;
}

/* Returns false after init's last message. If that is MESSAGE_EXITED, it is put in `exited`. */
static bool pass_up(const struct init_host *host, struct message *exited)
{
    struct message message;
    const enum message_result result =
        message_receive(host->channel, ROUTE_SANDBOX_TO_SUPERVISOR, &message, NULL);
    if (result != MESSAGE_RECEIVED)
        return result == MESSAGE_NONE;
    if (message.type == MESSAGE_EXITED)
        *exited = message;
    if (message.type != MESSAGE_STOPPED)
        return false;
    message_send(host->spec->supervisor, &message, -1);
    return true;
}

void init_host_serve(struct init_host *host)
{
    enum { SUPERVISOR, INIT, LIMITS };
    struct pollfd watched[LIMITS + LIMIT_WATCH_FDS] = {
        [SUPERVISOR] = {host->spec->supervisor, POLLIN, 0},
        [INIT] = {host->channel, POLLIN, 0},
    };
    limit_watch_open(&host->limits, watched + LIMITS);
    struct message exited = {MESSAGE_TYPE_COUNT, .as.exited = {.wait_status = SIGKILL}};
    unsigned limits_hit = 0;
    do {
        if (TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), -1)) < 0)
            return;
        limits_hit |= limit_watch_check(&host->limits, watched + LIMITS);
        if (!pass_down(host))
            return;
    } while (pass_up(host, &exited));

    /* The kernel reports a cgroup's events with a delay, so the counters are read once more. */
    for (size_t i = LIMITS; i < COUNT_OF(watched); i++)
        watched[i].revents = watched[i].fd < 0 ? 0 : POLLPRI;
    limits_hit |= limit_watch_check(&host->limits, watched + LIMITS);
    init_host_end(host);
    /* The kernel's OOM killer may have taken init, and the command with it. */
    if (exited.type != MESSAGE_EXITED && !(limits_hit & HIT_MEMORY))
        return;
    exited.type = MESSAGE_EXITED;
    exited.as.exited.limits_hit = limits_hit;
    exec_streams_flush(&host->streams);
    message_send(host->spec->supervisor, &exited, -1);
}

/* The kernel lets PID 1 finish exiting only when every other process of its namespace has. */
void init_host_end(struct init_host *host)
{
    memory_auto_close(&host->channel);
    host->channel = -1;
    if (!host->pid)
        return;
    syscall(SYS_pidfd_send_signal, host->pidfd, SIGKILL, NULL, 0);
    TEMP_FAILURE_RETRY(poll(&(struct pollfd){host->pidfd, POLLIN, 0}, 1, -1));
    close(host->pidfd);
    host->pid = 0;
    exec_streams_finish(&host->streams);
}
