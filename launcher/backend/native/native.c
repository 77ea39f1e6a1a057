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
#include "launcher/backend/native/native.h"

#include "launcher/backend/native/clone.h"
#include "launcher/backend/native/init.h"
#include "launcher/backend/native/mounts.h"
#include "launcher/backend/native/namespaces.h"
#include "launcher/confine/landlock.h"
#include "launcher/confine/privileges.h"
#include "launcher/fs/volumes.h"

#include "launcher/backend/netns.h"
#include "launcher/backend/stdio.h"
#include "launcher/util/fd.h"
#include <linux/sockios.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>

struct network {
    const struct sandbox_spec *spec;
    bool capturing;
    int namespace;
    bool has_thread;
    pthread_t thread;
};

/* If the supervisor died before the death signal was set, its closed channel ends us later. */
static void isolate(const struct sandbox_spec *spec)
{
    const int keep[] = {spec->supervisor, spec->ports_channel, spec->proxy};
    fd_close_others(keep, COUNT_OF(keep));
    privileges_forget_origin();
    if ((spec->features.namespaces ? prctl(PR_SET_PDEATHSIG, SIGKILL)
                                   : prctl(PR_SET_CHILD_SUBREAPER, 1)) < 0 ||
        prctl(PR_SET_DUMPABLE, 0) < 0 || setsid() < 0)
        error_fatal("cannot isolate the sandbox: %m");
}

/* This is the slowest namespace to make, which is why it gets a thread. */
static void *set_up_network(void *context)
{
    struct network *network = context;
    const struct sandbox_spec *spec = network->spec;
    struct router router;
    namespaces_make_network(spec->ports, &router);
    network->capturing = router.capturing;
    network->namespace = ioctl(router.sockets[0].fd, SIOCGSKNS);
    netns_hand_over(&router, spec->proxy);
    return NULL;
}

static void start_network(struct network *network)
{
    network->has_thread = clone_can_start_threads();
    if (!network->has_thread) {
        set_up_network(network);
        return;
    }
    mallopt(M_ARENA_MAX, 1); /* a heap of its own takes longer to make than it could save */
    errno = pthread_create(&network->thread, NULL, set_up_network, network);
    if (errno != 0)
        error_fatal("cannot start a thread: %m");
}

static void join_network(const struct network *network)
{
    errno = network->has_thread ? pthread_join(network->thread, NULL) : 0;
    if (errno != 0)
        error_fatal("cannot wait for a thread: %m");
    if (setns(network->namespace, CLONE_NEWNET) < 0)
        error_fatal("cannot enter the network namespace: %m");
    close(network->namespace);
}

static _Noreturn void init_main(const struct sandbox_spec *spec)
{
    isolate(spec);
    struct network network = {.spec = spec, .namespace = -1};
    const bool has_network = spec->features.network;
    if (has_network)
        start_network(&network);

    struct mounts mounts;
    struct init init = {.spec = spec, .terminal = -1, .original_input = -1};
    if (spec->features.mounts) {
        mounts_begin(&mounts, spec->plan);
        init.overmounts = &mounts.overmounts;
        init.original_input = stdio_reopen();
        mounts_finish(&mounts);
    }
    if (has_network)
        join_network(&network);
    else
        close(spec->proxy);

    const int master = spec->pty.wanted ? pty_open(&spec->pty, &init.terminal) : -1;
    const struct message ready = {MESSAGE_SANDBOX_READY, .as.ready = {network.capturing}};
    if (!message_send(spec->supervisor, &ready, master))
        _exit(ERROR_EXIT_STATUS);
    memory_auto_close(&master);
    init_run(&init);
}

static pid_t start(const struct sandbox_spec *spec, struct error *error)
{
    const pid_t pid = spec->features.namespaces ? namespaces_fork(error) : fork();
    if (pid < 0 && !spec->features.namespaces)
        error_format(error, "cannot start a process: %m");
    if (pid == 0)
        init_main(spec);
    return pid;
}

static bool check(const struct grants *grants, struct error *error)
{
    const struct setting *image = settings_last(&grants->config->settings, KEY_IMAGE);
    if (image && image->layer == LAYER_OPTION)
        return settings_refuse(image, &(struct error){"that needs --backend podman"}, error);
    return true;
}

static struct backend_features features(const struct settings *settings,
                                        const struct sandbox_features *available)
{
    return (struct backend_features){
        .landlock_abi = available->landlock_abi,
        .covers_all_sockets = available->landlock_abi >= LANDLOCK_ABI_SOCKET_FILES,
        .nested_userns = settings->nested_userns || !available->seccomp,
        .read_scope = settings->read_scope,
        .has_host_files = true,
        .needs_kernel_layers = true,
        .needs_staging = !available->mounts,
        .limits_place = available->namespaces ? LIMITS_UNDER_INIT : LIMITS_ON_HOST,
    };
}

/* Without a PID namespace, killing init would leave the command running, so init is asked to end.
 */
static void stop(const struct sandbox *sandbox, enum stop_cause cause)
{
    if (sandbox->has_pid_namespace || cause == STOP_START_HANGS)
        kill(sandbox->pid, SIGKILL);
    else
        shutdown(sandbox->channel, SHUT_RDWR);
}

const struct backend_ops NATIVE_BACKEND = {
    .name = "native",
    .check = check,
    .features = features,
    .prepare_fs = volumes_prepare,
    .start = start,
    .stop = stop,
};
