/*
 * Init's stages, in the order that they must have:
 *
 *   isolate  erases the secrets, and closes all descriptors but three channels and the streams
 *   network  opens the listeners and sends them to the proxy, in a thread beside the next stages
 *   plan     waits for the mount plan and the command, on which the supervisor has been working
 *   mounts   builds the new root; this must precede Landlock, which forbids mounting
 *   init.c   starts the command, which confines itself further, and waits for the command
 *
 * Init keeps its capabilities, to restore overmounts. The command has none, so cannot trace init.
 */
#include "launcher/backend/native/native.h"

#include "launcher/backend/native/clone.h"
#include "launcher/backend/native/init.h"
#include "launcher/backend/native/late_spec.h"
#include "launcher/backend/native/mounts.h"
#include "launcher/backend/native/namespaces.h"
#include "launcher/backend/netns.h"
#include "launcher/backend/stdio.h"
#include "launcher/confine/landlock.h"
#include "launcher/confine/privileges.h"
#include "launcher/fs/volumes.h"
#include "launcher/util/fd.h"

#include <fcntl.h>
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

/*
 * In a PID namespace, init dies with the supervisor and takes all other processes along. If the
 * supervisor died before the death signal was set, its closed channel ends init later. Without a
 * PID namespace, init has to adopt orphans in order to kill them.
 */
static bool control_descendants(const struct sandbox_spec *spec)
{
    if (spec->features.namespaces)
        return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
    return prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
}

static bool detach(const struct sandbox_spec *spec)
{
    if (!control_descendants(spec))
        return false;
    if (prctl(PR_SET_DUMPABLE, 0) < 0)
        return false;
    return setsid() >= 0;
}

static void isolate(const struct sandbox_spec *spec)
{
    secrets_free(spec->secrets);
    const int keep[] = {spec->supervisor, spec->ports_channel, spec->proxy};
    fd_close_others(keep, COUNT_OF(keep));
    privileges_erase_argv_and_environ();
    if (!detach(spec))
        error_fatal("cannot isolate the sandbox: %m");
}

/* The network namespace is the slowest one to make, so this step gets a thread. */
static void *set_up_network(void *context)
{
    struct network *network = context;
    const struct sandbox_spec *spec = network->spec;
    struct router router;
    namespaces_make_network(spec->ports, &router);
    network->capturing = router.capturing;
    network->namespace = ioctl(router.sockets[0].fd, SIOCGSKNS);
    netns_send_listeners(&router, spec->proxy);
    netns_send_netfilter(&router, spec->ports_channel);
    return NULL;
}

/* To grow a descriptor table that threads share, the kernel waits for some milliseconds. */
static void reserve_descriptors(int any)
{
    enum { RESERVED = 512 };
    close(fcntl(any, F_DUPFD_CLOEXEC, RESERVED - 1));
}

static void start_network(struct network *network)
{
    network->has_thread = clone_can_start_threads();
    if (!network->has_thread) {
        set_up_network(network);
        return;
    }
    reserve_descriptors(network->spec->supervisor);
    /* A malloc arena for the thread would take longer to make than it could save. */
    mallopt(M_ARENA_MAX, 1);
    errno = pthread_create(&network->thread, NULL, set_up_network, network);
    if (errno != 0)
        error_fatal("cannot start a thread: %m");
}

static void join_network(const struct network *network)
{
    errno = 0;
    if (network->has_thread)
        errno = pthread_join(network->thread, NULL);
    if (errno != 0)
        error_fatal("cannot wait for a thread: %m");
    if (setns(network->namespace, CLONE_NEWNET) < 0)
        error_fatal("cannot enter the network namespace: %m");
    close(network->namespace);
}

static _Noreturn void init_main(struct sandbox_spec *spec)
{
    isolate(spec);
    struct network network = {.spec = spec, .namespace = -1};
    const bool has_network = spec->features.network;
    if (has_network)
        start_network(&network);
    privileges_empty_bounding_set(); /* Init keeps what it has, and the command has less to do. */
    late_spec_receive(spec);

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

    int master = -1;
    if (spec->pty.wanted)
        master = pty_open(&spec->pty, &init.terminal);
    const struct message ready = {MESSAGE_SANDBOX_READY, .as.ready = {network.capturing}};
    if (!message_send(spec->supervisor, &ready, master))
        _exit(ERROR_EXIT_STATUS);
    memory_auto_close(&master);
    init_run(&init);
}

static pid_t fork_init(const struct sandbox_spec *spec, struct error *error)
{
    if (spec->features.namespaces)
        return namespaces_fork(error);
    const pid_t pid = fork();
    if (pid < 0)
        error_format(error, "cannot start a process: %m");
    return pid;
}

static pid_t start(const struct sandbox_spec *spec, struct error *error)
{
    const pid_t pid = fork_init(spec, error);
    if (pid != 0)
        return pid;
    struct sandbox_spec own = *spec;
    init_main(&own);
}

static bool check(const struct grants *grants, struct error *error)
{
    const struct setting *image = settings_last(&grants->config->settings, KEY_IMAGE);
    if (image && image->layer == LAYER_OPTION)
        return settings_refuse(image, &(struct error){"that needs --backend podman or docker"},
                               error);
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

/* Without a PID namespace, the command would outlive a killed init, so init is asked to end. */
static void stop(const struct sandbox *sandbox, enum stop_cause cause)
{
    if (sandbox->has_pid_namespace || cause == STOP_START_HANGS)
        kill(sandbox->pid, SIGKILL);
    else
        shutdown(sandbox->channel, SHUT_RDWR);
}

const struct backend_ops NATIVE_BACKEND = {
    .name = "native",
    .is_empty_at_exit = true,
    .check = check,
    .features = features,
    .prepare_fs = volumes_prepare,
    .start = start,
    .complete = late_spec_send,
    .stop = stop,
};
