/*
 * A back end builds the sandbox and runs the command in it: native/ with our own namespaces, and
 * container/ with Podman or Docker. Its `start` forks one process, which sends the proxy its
 * listeners, tells the supervisor that it is ready, starts the command when asked, and reports how
 * that ended. That process also starts the further commands of `sbx-net exec` (exec_request.h).
 *
 * The other files in this folder serve every back end: the command's environment, its standard
 * streams, the sockets in the network namespace, and a staging folder for our own files.
 */
#pragma once

#include "launcher/confine/features.h"
#include "launcher/confine/limits.h"
#include "launcher/confine/trace_hook.h"
#include "launcher/fs/mount_plan.h"
#include "launcher/util/pty.h"
#include "proxy/inspect/secrets.h"
#include "router/router.h"
#include <signal.h>

/* What to build. Nothing here may point into the original argv or environ, which init erases. */
struct sandbox_spec {
    struct secrets *secrets; /* the run's; a process that is forked while they exist erases them */
    const char *run;         /* the run's name */
    const struct grants *grants;
    const struct mount_plan *plan;
    struct router_ports ports;
    struct sandbox_features features;
    const struct limit_state *limit_state;
    struct trace_hook trace;
    const char *staging; /* a private folder on the host, if the back end needs one */
    char *const *command;
    char **environment;
    const char *folder; /* the command's working directory */
    struct pty_request pty;
    sigset_t signal_mask; /* as the caller had it */
    int supervisor;       /* the channel to the supervisor */
    int ports_channel;    /* the channel on which the supervisor asks for sockets */
    int proxy;            /* the channel for the listening sockets */
};

/* What a back end enforces and needs, with given settings on this machine. */
struct backend_features {
    int landlock_abi;        /* that confines the command; 0 for none */
    bool covers_all_sockets; /* no Unix socket of the host can be reached, so none needs a mask */
    bool nested_userns;      /* the command can make user namespaces */
    enum read_scope read_scope;
    bool has_host_files;      /* the command sees the host's programs, so PATH and the like apply */
    bool needs_kernel_layers; /* a run fails without the layers that `doctor` probes */
    bool needs_staging;       /* our own files cannot be mounted from the plan */
    enum limits_place limits_place;
    bool may_start_slowly; /* no time limit applies to the start, which may pull an image */
};

/* A started sandbox. */
struct sandbox {
    const struct backend_ops *backend;
    pid_t pid; /* of the process that `start` made; 0 if there is none */
    int channel;
    bool has_pid_namespace;
};

enum stop_cause {
    STOP_RUN_ENDS,
    STOP_START_HANGS, /* the process may not be reading its channel */
};

struct backend_ops {
    const char *name; /* as in --backend and in the log */

    /* Every other process of the sandbox is dead by the time that MESSAGE_EXITED is sent. */
    bool is_empty_at_exit;

    /* Refuses settings that the back end cannot honour, and a machine that lacks its programs. */
    bool (*check)(const struct grants *grants, struct error *error);

    /* For `doctor`: describes the container engine in `text`, or fails with the cause. Optional. */
    bool (*describe_engine)(const struct grants *grants, struct error *text);

    /* `available` is the layers that this machine has. */
    struct backend_features (*features)(const struct settings *settings,
                                        const struct sandbox_features *available);

    /* Creates on the host what the mount plan will refer to. */
    bool (*prepare_fs)(const struct grants *grants, struct error *error);

    /* Returns the process id, or -1. When that process ends, so does everything in the sandbox. */
    pid_t (*start)(const struct sandbox_spec *spec, struct error *error);

    /*
     * A back end that has this is started before the files are planned. The spec then has no plan,
     * staging folder, command, environment, pty or trace hook, which this call hands over.
     */
    bool (*complete)(int channel, const struct sandbox_spec *spec, struct error *error);

    /* Makes the sandbox end now. The caller still has to wait for its process. */
    void (*stop)(const struct sandbox *sandbox, enum stop_cause cause);
};
