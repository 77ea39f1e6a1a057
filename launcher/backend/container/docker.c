#include "launcher/backend/container/docker.h"

#include "launcher/backend/container/docker_arguments.h"
#include "launcher/backend/container/docker_router.h"
#include "launcher/backend/container/host_socket.h"
#include "launcher/backend/container/init_host.h"
#include "launcher/backend/staging.h"
#include "launcher/fs/volumes.h"
#include "launcher/util/fd.h"

#include <sys/syscall.h>
#include <sys/wait.h>

enum { REMOVAL_WAIT_MS = 60000 };

/* A `docker run`, which exits when the daemon has removed its container. */
struct client {
    pid_t pid; /* 0 if it was not started */
    int pidfd;
};

struct driver {
    struct docker_plan plan;
    struct client router_client;
    struct client command_client;
    struct docker_router router;
    struct init_host init;
};

/* A supervisor that has given up has said why, and whatever fails then is only the result. */
static bool is_abandoned(const struct sandbox_spec *spec)
{
    return poll(&(struct pollfd){spec->supervisor, POLLRDHUP, 0}, 1, 0) != 0;
}

/* A client that was killed between its `create` and its `start` would leave the container behind.
 */
static bool start_client(const struct docker_daemon *daemon, const struct strings *words,
                         struct client *out)
{
    AUTO_SUBPROCESS struct subprocess program =
        engine_command(&daemon->client, (const char *const *)words->items);
    program.outlives_run = true;
    const pid_t pid = fork();
    if (pid < 0)
        return false;
    if (pid == 0) {
        setpgid(0, 0);
        subprocess_exec_to(&program, STDERR_FILENO);
    }
    *out = (struct client){pid, (int)syscall(SYS_pidfd_open, pid, 0)};
    return out->pidfd >= 0;
}

/* Returns the channel to the container's first process, or -1. */
static int run_container(const struct docker_plan *plan, const struct strings *words,
                         const char *folder, struct client *client, struct error *error)
{
    const int listener = host_socket_listen(folder, error);
    if (listener < 0)
        return -1;
    enum { LISTENER, CLIENT, SUPERVISOR };
    struct pollfd watched[] = {[LISTENER] = {listener, POLLIN, 0},
                               [CLIENT] = {-1, POLLIN, 0},
                               [SUPERVISOR] = {plan->spec->supervisor, POLLRDHUP, 0}};
    if (start_client(&plan->daemon, words, client)) {
        watched[CLIENT].fd = client->pidfd;
        TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), -1));
    }
    const int channel = host_socket_accept(listener, folder);
    if (channel < 0)
        error_format(error, "Docker could not start the container");
    return channel;
}

static bool start_router(struct driver *driver, struct error *error)
{
    const struct docker_plan *plan = &driver->plan;
    AUTO_STRINGS struct strings words = {0};
    docker_arguments_for_router(plan, &words);
    driver->router.channel =
        run_container(plan, &words, plan->files.router, &driver->router_client, error);
    if (driver->router.channel < 0)
        return false;
    return docker_router_set_up(&driver->router, plan->spec, error);
}

static bool start_init(struct driver *driver, struct error *error)
{
    const struct docker_plan *plan = &driver->plan;
    AUTO_STRINGS struct strings words = {0};
    docker_arguments_for_command(plan, &words);
    driver->init.channel =
        run_container(plan, &words, plan->files.init, &driver->command_client, error);
    if (driver->init.channel < 0)
        return false;
    if (!init_host_check(&driver->init, plan->mounts, error))
        return false;
    if (!docker_router_has(&driver->router, driver->init.pid))
        return error_set(error, "Docker gave the container another network, so the command was "
                                "not started");
    return init_host_set_up(&driver->init, driver->router.capturing, error);
}

/* Whoever can connect to the daemon can start a container with no confinement at all. */
static bool check_socket_is_hidden(const struct docker_plan *plan, struct error *error)
{
    AUTO_PATH struct path socket = {0};
    if (!path_resolve("/", plan->daemon.socket, &socket, error))
        return false;
    const struct container_mount *holder = container_mounts_find_holder(plan->mounts, socket.text);
    if (holder && holder->kind == SOURCE_HOST)
        return error_set(error, "the command could control Docker through %s, as it is given %s",
                         socket.text, holder->target);
    return true;
}

static bool prepare(struct docker_plan *plan, struct error *error)
{
    const struct grants *grants = plan->spec->grants;
    if (!docker_daemon_find(grants, &plan->daemon, error))
        return false;
    if (!check_socket_is_hidden(plan, error))
        return false;
    if (!docker_image_get(&plan->daemon, grants->config->settings.image, &plan->image, error))
        return false;
    if (!docker_arguments_check(plan, error))
        return false;
    if (!docker_files_make(plan->spec, &plan->daemon, &plan->files, error))
        return false;
    return docker_image_get_empty(&plan->daemon, plan->files.folder, &plan->empty_image, error);
}

static bool has_exited_by_itself(const struct client *client)
{
    if (poll(&(struct pollfd){client->pidfd, POLLIN, 0}, 1, REMOVAL_WAIT_MS) <= 0)
        kill(client->pid, SIGKILL);
    int status = SIGKILL;
    waitpid(client->pid, &status, 0);
    return WIFEXITED(status);
}

static void await_removal(const struct docker_daemon *daemon, const struct client *client,
                          const char *name)
{
    if (!client->pid)
        return;
    if (!has_exited_by_itself(client))
        free(engine_run(&daemon->client,
                        (const char *[]){"rm", "--force", "--volumes", name, NULL}));
}

static bool start_containers(struct driver *driver, struct error *error)
{
    if (!prepare(&driver->plan, error))
        return false;
    if (is_abandoned(driver->plan.spec))
        return false;
    if (!start_router(driver, error))
        return false;
    return start_init(driver, error);
}

static _Noreturn void driver_main(const struct sandbox_spec *spec,
                                  const struct container_mounts *mounts)
{
    const int keep[] = {spec->supervisor, spec->ports_channel, spec->proxy};
    fd_close_others(keep, COUNT_OF(keep));
    engine_detach();
    struct driver driver = {
        .plan = {spec, mounts, .router_name = memory_format("sbx-net-%s-router", spec->run),
                 .command_name = memory_format("sbx-net-%s", spec->run)},
        .router.channel = -1,
        .init = {spec, .channel = -1},
    };
    struct error error = {""};
    if (start_containers(&driver, &error))
        init_host_serve(&driver.init);
    else if (!is_abandoned(spec))
        error_report("%s", error.text);
    init_host_end(&driver.init);
    memory_auto_close(&driver.router.channel);
    const struct docker_plan *plan = &driver.plan;
    await_removal(&plan->daemon, &driver.command_client, plan->command_name);
    await_removal(&plan->daemon, &driver.router_client, plan->router_name);
    staging_remove(spec->staging);
    _exit(0);
}

/* RLIMIT_NPROC would count all the user's processes, as the container has no user namespace. */
static bool check_limits(const struct sandbox_spec *spec, struct error *error)
{
    if (!spec->limit_state->limits.pids || spec->limit_state->whole_tree)
        return true;
    return settings_refuse(settings_last(&spec->grants->config->settings, KEY_PIDS),
                           &(struct error){"with --backend docker, this needs cgroup v2"}, error);
}

static pid_t start(const struct sandbox_spec *spec, struct error *error)
{
    if (!check_limits(spec, error))
        return -1;
    AUTO_CONTAINER_MOUNTS struct container_mounts mounts = {0};
    if (!container_mounts_prepare(spec, &mounts, error))
        return -1;
    const pid_t pid = fork();
    if (pid < 0)
        error_format(error, "cannot start a process: %m");
    if (pid == 0)
        driver_main(spec, &mounts);
    return pid;
}

static bool check(const struct grants *grants, struct error *error)
{
    return engine_check(&DOCKER_ENGINE, grants, error);
}

static bool describe(const struct grants *grants, struct error *text)
{
    static const char *const USERS[] = {
        [DOCKER_ROOTFUL] = "rootful",
        [DOCKER_ROOTLESS] = "rootless, so you are uid 0 in the container",
        [DOCKER_REMAPPED] = "with userns-remap, which a run opts out of to have your uid",
    };
    AUTO_DOCKER_DAEMON struct docker_daemon daemon = {0};
    if (!docker_daemon_find(grants, &daemon, text))
        return false;
    error_format(text, "Docker %s at %s, %s", daemon.version, daemon.socket, USERS[daemon.users]);
    return true;
}

static struct backend_features features(const struct settings *settings,
                                        const struct sandbox_features *available)
{
    struct backend_features enforced = engine_features(settings, available);
    enforced.nested_userns = false;
    return enforced;
}

const struct backend_ops DOCKER_BACKEND = {
    .name = "docker",
    .is_empty_at_exit = true,
    .check = check,
    .describe_engine = describe,
    .features = features,
    .prepare_fs = volumes_prepare,
    .start = start,
    .stop = engine_stop,
};
