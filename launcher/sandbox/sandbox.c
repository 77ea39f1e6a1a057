/*
 * The stages, in the order in which they have to come:
 *
 *   isolate  keeps nothing of the supervisor's but three channels and the standard streams
 *   network  opens the listeners and hands them to the proxy, in a thread beside the next stage
 *   files    builds the new root; this must precede Landlock, which forbids mounting
 *   init.c   starts the command, which confines itself further, and looks after it
 *
 * Init keeps its capabilities, to mend guards. The command has none, so it cannot trace init.
 */
#include "launcher/sandbox/sandbox.h"

#include "launcher/confine/privileges.h"
#include "launcher/sandbox/init.h"
#include "launcher/sandbox/mounts.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* The network namespace is the slowest to make, so that is left to the thread. */
enum {
    NAMESPACES =
        CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP
};

struct network {
    const struct sandbox *sandbox;
    bool capturing;
    int namespace;
};

static const char ADVICE[] =
    "sbx-net needs unprivileged user namespaces. Check the sysctls user.max_user_namespaces,\n"
    "kernel.unprivileged_userns_clone and kernel.apparmor_restrict_unprivileged_userns, and a\n"
    "container's seccomp profile. docs/kernel.md has the fix for each.";

static void write_setting(const char *path, const char *text)
{
    AUTO_CLOSE const int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || write(fd, text, strlen(text)) < 0)
        error_fatal("cannot set up the user namespace: %s: %m.\n%s", path, ADVICE);
}

static void map_id(const char *path, unsigned id)
{
    AUTO_FREE char *line = memory_format("%u %u 1", id, id);
    write_setting(path, line);
}

/* If the supervisor died before the death signal was set, its closed channel ends us later. */
static void isolate(const struct sandbox *sandbox, uid_t user, gid_t group)
{
    const int keep[] = {sandbox->supervisor, sandbox->ports_channel, sandbox->proxy};
    privileges_close_others(keep, COUNT_OF(keep));
    privileges_forget_origin();
    map_id("/proc/self/uid_map", user);
    write_setting("/proc/self/setgroups", "deny");
    map_id("/proc/self/gid_map", group);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 || setsid() < 0)
        error_fatal("cannot isolate the sandbox: %m");
}

static void *set_up_network(void *context)
{
    struct network *network = context;
    const struct sandbox *sandbox = network->sandbox;
    if (unshare(CLONE_NEWNET) < 0)
        error_fatal("cannot make a network namespace: %m.\n%s", ADVICE);
    struct router router;
    struct error error;
    if (!router_set_up(sandbox->ports, &router, &error))
        error_fatal("%s.\n%s", error.text, ADVICE);
    network->capturing = router.capturing;
    network->namespace = ioctl(router.sockets[0].fd, SIOCGSKNS);
    for (size_t i = 0; i < router.socket_count; i++) {
        const struct message message = {.type = MESSAGE_SOCKET, .value = router.sockets[i].role};
        if (!message_send(sandbox->proxy, &message, router.sockets[i].fd))
            error_fatal("cannot hand a socket to the proxy: %m");
        close(router.sockets[i].fd);
    }
    close(sandbox->proxy);
    return NULL;
}

static void join_network(pthread_t thread, const struct network *network)
{
    if (pthread_join(thread, NULL) != 0 || setns(network->namespace, CLONE_NEWNET) < 0)
        error_fatal("cannot enter the network namespace: %m");
    close(network->namespace);
}

static _Noreturn void become_init(const struct sandbox *sandbox, uid_t user, gid_t group)
{
    isolate(sandbox, user, group);
    struct network network = {.sandbox = sandbox, .namespace = -1};
    pthread_t thread;
    mallopt(M_ARENA_MAX, 1); /* a heap of its own takes longer to make than it could save */
    if ((errno = pthread_create(&thread, NULL, set_up_network, &network)) != 0)
        error_fatal("cannot start a thread: %m");

    struct mounts mounts;
    mounts_begin(&mounts, sandbox->plan);
    struct init init = {.sandbox = sandbox, .guards = &mounts.guards, .terminal = -1};
    init.original_input = streams_reopen();
    mounts_finish(&mounts);
    join_network(thread, &network);

    const int master = sandbox->pty.wanted ? streams_make_pty(&sandbox->pty, &init.terminal) : -1;
    const struct message ready = {.type = MESSAGE_SANDBOX_READY, .value = network.capturing};
    if (!message_send(sandbox->supervisor, &ready, master))
        _exit(ERROR_EXIT_STATUS);
    memory_auto_close(&master);
    init_run(&init);
}

pid_t sandbox_start(const struct sandbox *sandbox, struct error *error)
{
    const uid_t user = geteuid();
    const gid_t group = getegid();
    const long pid = syscall(SYS_clone, NAMESPACES | SIGCHLD, NULL, NULL, NULL, NULL);
    if (pid == 0)
        become_init(sandbox, user, group);
    if (pid < 0)
        error_format(error, "cannot make a user namespace: %m.\n%s", ADVICE);
    return (pid_t)pid;
}
