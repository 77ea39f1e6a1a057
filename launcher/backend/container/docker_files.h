/* The files that a Docker run mounts for itself, in the staging folder. One of them runs as root.
 */
#pragma once

#include "launcher/backend/container/docker_daemon.h"

#define DOCKER_FILES_INIT "sbx-net-init"

struct docker_files {
    char *folder; /* private to the user; it holds the others */
    char *router; /* sbx-net, its libraries and their loader */
    char *init;   /* the static init, passwd and group */
};

bool docker_files_make(const struct sandbox_spec *spec, const struct docker_daemon *daemon,
                       struct docker_files *out, struct error *error);
