#include "launcher/backend/container/shim.h"

#include "common/text.h"
#include "launcher/backend/staging.h"
#include "launcher/confine/cgroup.h"

#include "launcher/backend/container/podman.h"
#include "launcher/backend/netns.h"
#include "launcher/util/fd.h"
#include <fcntl.h>
#include <linux/nsfs.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { MAX_OUTPUT = 4096 };

struct shim {
    const struct sandbox_spec *spec;
    const struct subprocess *engine;
    char *name;
    int container; /* a pidfd of its first process */
    int terminal;
    char *cgroup; /* if limits are set there */
};

static struct subprocess podman_command(const struct shim *shim, const char *const *arguments)
{
    struct subprocess program = {.option = "podman",
                                 .search_path = memory_string(shim->engine->search_path)};
    memory_strings_add_all(&program.words, &shim->engine->words);
    while (*arguments)
        memory_strings_add(&program.words, *arguments++);
    return program;
}

/* Returns the first line of its output, to be freed, or NULL once it has said why it failed. */
static char *run_podman(const struct shim *shim, const char *const *arguments)
{
    AUTO_SUBPROCESS struct subprocess program = podman_command(shim, arguments);
    AUTO_BUFFER struct buffer output = {0};
    if (!subprocess_collect(&program, MAX_OUTPUT, &output))
        return NULL;
    struct reader text = buffer_bytes(&output);
    const struct reader line = reader_item(&text, '\n');
    return memory_format("%.*s", (int)line.length, line.data);
}

static _Noreturn void finish(const struct shim *shim, const char *failure)
{
    if (failure)
        error_report("%s", failure);
    syscall(SYS_pidfd_send_signal, shim->container, SIGKILL, NULL, 0);
    free(run_podman(shim, (const char *[]){"rm", "--force", "--ignore", "--volumes", "--time=0",
                                           shim->name, NULL}));
    staging_remove(shim->spec->staging);
    _exit(0);
}

/* It stays outside the container's processes, and makes the sockets for forwarded ports. */
static _Noreturn void router_main(const struct sandbox_spec *spec, pid_t container, int report)
{
    AUTO_FREE char *path = memory_format("/proc/%d/ns/net", container);
    const int network = open(path, O_RDONLY | O_CLOEXEC);
    struct stat container_netns;
    struct stat own_netns;
    if (fstat(network, &container_netns) < 0 || stat("/proc/self/ns/net", &own_netns) < 0 ||
        container_netns.st_ino == own_netns.st_ino)
        error_fatal("cannot find a network namespace of the container's own: %m");
    /* EINVAL says that we are in that user namespace already. */
    if ((setns(ioctl(network, NS_GET_USERNS), CLONE_NEWUSER) < 0 && errno != EINVAL) ||
        setns(network, CLONE_NEWNET) < 0)
        error_fatal("cannot enter the container's network namespace: %m");
    struct router router;
    struct error error;
    if (!router_set_up(spec->ports, &router, &error))
        error_fatal("%s", error.text);
    netns_hand_over(&router, spec->proxy);
    message_send(report, &(struct message){MESSAGE_SANDBOX_READY, .as.ready = {router.capturing}},
                 -1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
    fd_close_others(&spec->ports_channel, 1);
    while (poll(&(struct pollfd){spec->ports_channel, POLLIN, 0}, 1, -1) > 0 &&
           netns_serve_socket(spec->ports_channel))
        continue;
    _exit(0);
}

/* `podman init` builds the container, and leaves its first process waiting to exec. */
static pid_t create_container(struct shim *shim, const struct strings *words)
{
    AUTO_FREE char *created = run_podman(shim, (const char *const *)words->items);
    AUTO_FREE char *built =
        created ? run_podman(shim, (const char *[]){"init", shim->name, NULL}) : NULL;
    AUTO_FREE char *text =
        built ? run_podman(shim,
                           (const char *[]){"inspect", "--format={{.State.Pid}}", shim->name, NULL})
              : NULL;
    uint64_t pid;
    if (!text || !text_to_number(text, strlen(text), INT32_MAX, &pid) ||
        (shim->container = (int)syscall(SYS_pidfd_open, (pid_t)pid, 0)) < 0)
        finish(shim, "podman could not set up the container");

    /* Podman drops limits that it cannot set, with no more than a warning. */
    const struct limit_state *limit_state = shim->spec->limit_state;
    shim->cgroup = limit_state->whole_tree ? cgroup_of((pid_t)pid) : NULL;
    if (limit_state->whole_tree &&
        (!shim->cgroup || !cgroup_has_limits(shim->cgroup, &limit_state->limits)))
        finish(shim, "podman did not apply --memory, --cpu or --pids; it needs those cgroup "
                     "controllers delegated to you");
    return (pid_t)pid;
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
        finish(shim, "the container has no way out, so the command was not started");
    return ready;
}

static pid_t start_command(const struct shim *shim)
{
    const pid_t pid = fork();
    if (pid != 0)
        return pid;
    const struct subprocess start =
        podman_command(shim, (const char *[]){"start", "--attach", "--interactive",
                                              "--detach-keys=", shim->name, NULL});
    if (setpgid(0, 0) < 0 || (shim->terminal >= 0 && tcsetpgrp(shim->terminal, getpid()) < 0))
        error_fatal("cannot give the command its terminal: %m");
    subprocess_exec(&start);
}

static int watch_events(const struct shim *shim, const char *file)
{
    AUTO_FREE char *path = shim->cgroup ? path_join(shim->cgroup, file) : NULL;
    return path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

/* The cgroup goes with the container, so its events are noted as they come. Reading rearms the
 * watch. */
static bool check_event(const struct shim *shim, struct pollfd *watch, const char *file,
                        const char *event)
{
    char first;
    if (watch->revents && pread(watch->fd, &first, 1, 0) < 0)
        watch->fd = -1;
    return watch->revents && cgroup_count(shim->cgroup, file, event) > 0;
}

/* Podman's client cannot stop the container with itself, so Ctrl-Z is not passed on. */
static void serve(const struct shim *shim)
{
    const int supervisor = shim->spec->supervisor;
    struct pollfd watched[] = {{supervisor, POLLIN, 0},
                               {-1, POLLIN, 0},
                               {watch_events(shim, "memory.events"), POLLPRI, 0},
                               {watch_events(shim, "pids.events"), POLLPRI, 0}};
    struct message exited = {MESSAGE_EXITED, .as.exited = {0}};
    pid_t client = -1;
    while (poll(watched, COUNT_OF(watched), -1) > 0 && !watched[1].revents) {
        exited.as.exited.limits_hit |=
            check_event(shim, &watched[2], "memory.events", "oom_kill") ? HIT_MEMORY : 0;
        exited.as.exited.limits_hit |=
            check_event(shim, &watched[3], "pids.events", "max") ? HIT_PIDS : 0;
        if (!watched[0].revents)
            continue;
        struct message message;
        AUTO_CLOSE int unused = -1;
        if (!message_await(supervisor, ROUTE_SUPERVISOR_TO_SANDBOX, 0, &message, &unused))
            return;
        if (message.type == MESSAGE_START &&
            (watched[1].fd = (int)syscall(SYS_pidfd_open, client = start_command(shim), 0)) < 0)
            return;
        if (message.type != MESSAGE_START && message.as.signal.number != SIGTSTP)
            syscall(SYS_pidfd_send_signal, shim->container, message.as.signal.number, NULL, 0);
    }
    int status;
    if (client < 0 || waitpid(client, &status, 0) < 0)
        return;
    exited.as.exited.wait_status = status;
    message_send(supervisor, &exited, -1);
}

static _Noreturn void shim_main(struct shim *shim, const struct strings *words)
{
    const struct sandbox_spec *spec = shim->spec;
    const int keep[] = {spec->supervisor, spec->ports_channel, spec->proxy};
    fd_close_others(keep, COUNT_OF(keep));
    if (setsid() < 0 || prctl(PR_SET_NAME, "sbx-net driver") < 0)
        error_fatal("cannot start the container's driver: %m");
    const struct message ready = attach_router(shim, create_container(shim, words));
    const int master = spec->pty.wanted ? pty_open(&spec->pty, &shim->terminal) : -1;
    const bool sent = message_send(spec->supervisor, &ready, master);
    memory_auto_close(&master);
    if (sent)
        serve(shim);
    finish(shim, NULL);
}

static pid_t start(const struct sandbox_spec *spec, struct error *error)
{
    AUTO_SUBPROCESS struct subprocess engine = {0};
    if (!podman_find(spec->grants, &engine, error))
        return -1;
    AUTO_FREE char *name = memory_format("sbx-net-%s", spec->run);
    AUTO_STRINGS struct strings words = {0};
    if (!podman_create_arguments(spec, spec->grants, name, &words, error))
        return -1;
    const pid_t pid = fork();
    if (pid < 0)
        error_format(error, "cannot start a process: %m");
    if (pid == 0)
        shim_main(&(struct shim){spec, &engine, name, -1, -1, NULL}, &words);
    return pid;
}

static struct backend_features features(const struct settings *settings,
                                        const struct sandbox_features *available)
{
    (void)settings;
    (void)available;
    return (struct backend_features){
        .nested_userns = true,
        .read_scope = READ_SCOPE_RESTRICTED,
        .needs_staging = true,
        .limits_place = LIMITS_BY_ENGINE,
        .may_start_slowly = true,
    };
}

/* A container gets no caches and no state, so the host needs no folders for them. */
static bool prepare_fs(const struct grants *grants, struct error *error)
{
    (void)grants;
    (void)error;
    return true;
}

/* The shim removes the container, so it is asked to end, and never killed. It blocks SIGTERM. */
static void stop(const struct sandbox *sandbox, enum stop_cause cause)
{
    if (cause == STOP_START_HANGS)
        killpg(sandbox->pid, SIGTERM); /* ends a Podman command that the shim is waiting for */
    shutdown(sandbox->channel, SHUT_RDWR);
}

const struct backend_ops PODMAN_BACKEND = {
    .name = "podman",
    .check = podman_check,
    .features = features,
    .prepare_fs = prepare_fs,
    .start = start,
    .stop = stop,
};
