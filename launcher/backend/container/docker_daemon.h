/* Finds the Docker daemon that the user's client would use, and checks it. */
#pragma once

#include "launcher/backend/container/engine.h"

enum docker_users {
    DOCKER_ROOTFUL,
    DOCKER_ROOTLESS, /* uid 0 in a container is the user */
    DOCKER_REMAPPED, /* userns-remap, which a container must opt out of to have the user's uid */
};

struct docker_daemon {
    struct subprocess client; /* with the option that names this daemon */
    char *socket;
    char *version;
    enum docker_users users;
};

#define AUTO_DOCKER_DAEMON __attribute__((cleanup(docker_daemon_free)))

extern const struct engine DOCKER_ENGINE;

/* Fails with the cause unless the daemon runs on this machine's kernel, and the user may use it. */
bool docker_daemon_find(const struct grants *grants, struct docker_daemon *out,
                        struct error *error);

void docker_daemon_free(struct docker_daemon *daemon);
