/*
 * The host's side of a container's init (init_main.c). It stands between init and the supervisor,
 * and passes on only the messages that a container may send.
 */
#pragma once

#include "launcher/backend/container/container_mounts.h"
#include "launcher/backend/container/limit_watch.h"
#include "launcher/backend/exec_streams.h"

struct init_host {
    const struct sandbox_spec *spec;
    int channel; /* to init */
    pid_t pid;   /* init's, or 0 until it is checked */
    int pidfd;
    struct limit_watch limits;
    struct exec_streams streams;
};

/* Checks the process at the other end of the channel, and its mounts and limits. */
bool init_host_check(struct init_host *host, const struct container_mounts *mounts,
                     struct error *error);

/* Sends init the command and its streams, and tells the supervisor that the sandbox is ready. */
bool init_host_set_up(struct init_host *host, bool capturing, struct error *error);

/* Relays messages until the run ends. The supervisor hears of an exit only after init_host_end().
 */
void init_host_serve(struct init_host *host);

/* Ends the container's processes, and waits until they are gone. It may be called again. */
void init_host_end(struct init_host *host);
