/* What every back end needs in order to start a sandbox. */
#pragma once

#include "launcher/confine/features.h"
#include "launcher/confine/limits.h"
#include "launcher/fs/mount_plan.h"
#include "launcher/util/pty.h"
#include "router/router.h"
#include <signal.h>

/* Nothing here may point into the original arguments or environment, which init erases. */
struct sandbox_spec {
    const struct mount_plan *plan;
    struct router_ports ports;
    struct sandbox_features features;
    const struct limit_state *limit_state;
    const char *staging; /* a private folder on the host, where mounts of our own are lacking */
    char *const *command;
    char **environment;
    const char *folder; /* to start in */
    struct pty_request pty;
    sigset_t signal_mask; /* as the caller had it */
    int supervisor;       /* the channel to it */
    int ports_channel;    /* on which the supervisor asks for sockets */
    int proxy;            /* the channel for the listening sockets */
};
