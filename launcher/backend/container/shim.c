#include "launcher/backend/container/shim.h"

#include "common/text.h"
#include "launcher/backend/container/exec_monitor.h"
#include "launcher/backend/container/launch.h"
#include "launcher/backend/container/limit_watch.h"
#include "launcher/backend/container/mount_check.h"
#include "launcher/backend/container/podman.h"
#include "launcher/backend/netns.h"
#include "launcher/backend/staging.h"
#include "launcher/backend/stdio.h"
#include "launcher/fs/volumes.h"
#include "launcher/util/fd.h"

#include <fcntl.h>
#include <linux/nsfs.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

struct shim {
    const struct sandbox_spec *spec;
    const struct subprocess *engine;
    const struct container_mounts *mounts;
    char *name;
    int container; /* a pidfd of the container's first process */
    int terminal;  /* the pty's slave, or -1 */
    struct limit_watch limits;
};

static _Noreturn void finish(const struct shim *shim, const char *failure)
{
    if (failure)
        error_report("%s", failure);
    syscall(SYS_pidfd_send_signal, shim->container, SIGKILL, NULL, 0);
    free(engine_run(shim->engine,
                    (const char *[]){"rm", "--force", "--ignore", "--volumes", shim->name, NULL}));
    staging_remove(shim->spec->staging);
    _exit(0);
}

static bool is_other_netns(int network)
{
    struct stat container_netns;
    if (fstat(network, &container_netns) < 0)
        return false;
    struct stat own_netns;
    if (stat("/proc/self/ns/net", &own_netns) < 0)
        return false;
    return container_netns.st_ino != own_netns.st_ino;
}

/* Joins the user namespace that owns the network namespace first, to have capabilities there. */
static bool enter_netns(int network)
{
    const int joined = setns(ioctl(network, NS_GET_USERNS), CLONE_NEWUSER);
    /* EINVAL means that this process is in that user namespace already. */
    if (joined < 0 && errno != EINVAL)
        return false;
    return setns(network, CLONE_NEWNET) == 0;
}

/*
 * The router's process sets up the container's network namespace, and then makes the sockets for
 * forwarded ports. The process stays outside the container's PID namespace.
 */
static _Noreturn void router_main(const struct sandbox_spec *spec, pid_t container, int report)
{
    AUTO_FREE char *path = memory_format("/proc/%d/ns/net", container);
    const int network = open(path, O_RDONLY | O_CLOEXEC);
    if (!is_other_netns(network))
        error_fatal("cannot find a network namespace of the container's own: %m");
    if (!enter_netns(network))
        error_fatal("cannot enter the container's network namespace: %m");
    struct router router;
    struct error error;
    if (!router_set_up(spec->ports, &router, &error))
        error_fatal("%s", error.text);
    netns_send_listeners(&router, spec->proxy);
    netns_send_netfilter(&router, spec->ports_channel);
    message_send(report, &(struct message){MESSAGE_SANDBOX_READY, .as.ready = {router.capturing}},
                 -1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
    fd_close_others(&spec->ports_channel, 1);
    while (poll(&(struct pollfd){spec->ports_channel, POLLIN, 0}, 1, -1) > 0) {
        if (!netns_serve_socket(spec->ports_channel))
            break;
    }
    _exit(0);
}

/*
 * `podman init` builds the container, and leaves its first process waiting to exec. Returns the id
 * of that process, or -1.
 */
static pid_t create_and_init(const struct shim *shim, const struct strings *words)
{
    AUTO_FREE char *created = engine_run(shim->engine, (const char *const *)words->items);
    if (!created)
        return -1;
    AUTO_FREE char *built = engine_run(shim->engine, (const char *[]){"init", shim->name, NULL});
    if (!built)
        return -1;
    AUTO_FREE char *text = engine_run(
        shim->engine, (const char *[]){"inspect", "--format={{.State.Pid}}", shim->name, NULL});
    if (!text)
        return -1;
    uint64_t pid;
    if (!text_to_number(text, strlen(text), INT32_MAX, &pid))
        return -1;
    return (pid_t)pid;
}

static pid_t create_container(struct shim *shim, const struct strings *words)
{
    const pid_t pid = create_and_init(shim, words);
    if (pid >= 0)
        shim->container = (int)syscall(SYS_pidfd_open, pid, 0);
    if (shim->container < 0)
        finish(shim, "podman could not set up the container");
    if (!limit_watch_begin(&shim->limits, shim->spec->limit_state, pid))
        finish(shim, "podman did not apply --memory, --cpu or --pids; it needs those cgroup "
                     "controllers delegated to you");
    AUTO_FREE char *path = memory_format("/proc/%d/root", pid);
    AUTO_CLOSE const int root = open(path, O_PATH | O_CLOEXEC);
    struct error error;
    if (!mount_check_all(shim->mounts, root, &error))
        finish(shim, error.text);
    return pid;
}

static struct message attach_router(const struct shim *shim, pid_t container)
{
    int report[2];
    message_channel(report);
    if (fork() == 0)
        router_main(shim->spec, container, report[1]);
    close(report[1]);
    close(shim->spec->proxy);
    close(shim->spec->ports_channel);
    struct message ready;
    if (!message_await(report[0], ROUTE_SANDBOX_TO_SUPERVISOR, -1, &ready, NULL))
        finish(shim, "the container cannot reach the proxy, so the command was not started");
    return ready;
}

static pid_t start_command(const struct shim *shim)
{
    const pid_t pid = fork();
    if (pid != 0)
        return pid;
    const struct subprocess start =
        engine_command(shim->engine, (const char *[]){"start", "--attach", "--interactive",
                                                      "--detach-keys=", shim->name, NULL});
    if (!stdio_take_foreground(shim->terminal))
        error_fatal("cannot give the command its terminal: %m");
    subprocess_exec(&start);
}

/* The engine may still be starting the first command, and refuses another until it has. */
static void exec_client(const void *context, const struct exec_request *request,
                        bool passes_terminal)
{
    const struct shim *shim = context;
    free(engine_run(shim->engine, (const char *[]){"wait", "--condition=running", "--interval=20ms",
                                                   shim->name, NULL}));
    struct strings words = {0};
    podman_exec_arguments(shim->spec, request, shim->name, passes_terminal, &words);
    struct subprocess client = engine_command(shim->engine, (const char *const *)words.items);
    if (passes_terminal) {
        client.extra_fd = dup2(STDIN_FILENO, LAUNCH_TERMINAL_FD);
        if (client.extra_fd < 0)
            error_fatal("cannot give the command its terminal: %m");
    }
    subprocess_exec(&client);
}

/* Handles the supervisor's messages until Podman's client exits, and then reports the exit. */
static void serve(const struct shim *shim)
{
    enum { SUPERVISOR, CLIENT, LIMITS };
    const int supervisor = shim->spec->supervisor;
    struct pollfd watched[LIMITS + LIMIT_WATCH_FDS] = {
        [SUPERVISOR] = {supervisor, POLLIN, 0},
        [CLIENT] = {-1, POLLIN, 0},
    };
    limit_watch_open(&shim->limits, &watched[LIMITS]);
    struct message exited = {MESSAGE_EXITED, .as.exited = {0}};
    pid_t client = -1;
    while (poll(watched, COUNT_OF(watched), -1) > 0) {
        if (watched[CLIENT].revents)
            break;
        exited.as.exited.limits_hit |= limit_watch_check(&shim->limits, &watched[LIMITS]);
        if (!watched[SUPERVISOR].revents)
            continue;
        struct message message;
        AUTO_CLOSE int attached = -1;
        if (!message_await(supervisor, ROUTE_SUPERVISOR_TO_SANDBOX, 0, &message, &attached))
            return;
        if (message.type == MESSAGE_START) {
            client = start_command(shim);
            watched[CLIENT].fd = (int)syscall(SYS_pidfd_open, client, 0);
            if (watched[CLIENT].fd < 0)
                return;
        } else if (message.type == MESSAGE_EXEC) {
            exec_monitor_start(attached, exec_client, shim);
        } else if (message.as.signal.number != SIGTSTP) {
            /* Ctrl-Z is not passed on, as Podman's client and the container cannot stop as one. */
            syscall(SYS_pidfd_send_signal, shim->container, message.as.signal.number, NULL, 0);
        }
    }
    if (client < 0)
        return;
    int status;
    if (waitpid(client, &status, 0) < 0)
        return;
    exited.as.exited.wait_status = status;
    message_send(supervisor, &exited, -1);
}

static _Noreturn void shim_main(struct shim *shim, const struct strings *words)
{
    const struct sandbox_spec *spec = shim->spec;
    const int keep[] = {spec->supervisor, spec->ports_channel, spec->proxy};
    fd_close_others(keep, COUNT_OF(keep));
    engine_detach();
    const pid_t container = create_container(shim, words);
    const struct message ready = attach_router(shim, container);
    int master = -1;
    if (spec->pty.wanted)
        master = pty_open(&spec->pty, &shim->terminal);
    const bool sent = message_send(spec->supervisor, &ready, master);
    memory_auto_close(&master);
    if (sent)
        serve(shim);
    finish(shim, NULL);
}

static pid_t start(const struct sandbox_spec *spec, struct error *error)
{
    AUTO_SUBPROCESS struct subprocess engine = {0};
    if (!engine_find(&PODMAN, spec->grants, &engine, error))
        return -1;
    AUTO_FREE char *name = memory_format("sbx-net-%s", spec->run);
    AUTO_STRINGS struct strings words = {0};
    AUTO_CONTAINER_MOUNTS struct container_mounts mounts = {0};
    if (!container_mounts_prepare(spec, &mounts, error))
        return -1;
    if (!podman_create_arguments(spec, &mounts, name, &words, error))
        return -1;
    const pid_t pid = fork();
    if (pid < 0)
        error_format(error, "cannot start a process: %m");
    if (pid == 0)
        shim_main(&(struct shim){spec, &engine, &mounts, name, -1, -1, {0}}, &words);
    return pid;
}

const struct backend_ops PODMAN_BACKEND = {
    .name = "podman",
    .check = podman_check,
    .describe_engine = podman_describe,
    .features = engine_features,
    .prepare_fs = volumes_prepare,
    .start = start,
    .stop = engine_stop,
};
