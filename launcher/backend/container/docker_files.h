/*
 * The files that a Docker run mounts for itself. They are in the state folder, because no run can
 * write there, and because /tmp may forbid executing. One of them runs as root.
 */
#pragma once

#include "launcher/backend/container/docker_daemon.h"

#define DOCKER_FILES_INIT "sbx-net-init"
#define DOCKER_FILES_LOADER "loader"

struct docker_files {
    char *folder; /* private to the user; it holds the others */
    char *router; /* sbx-net, its libraries and their loader */
    char *init;   /* the static init, passwd and group */
};

/* Also removes the files of killed runs. Even after a failure, call docker_files_remove(). */
bool docker_files_make(const struct sandbox_spec *spec, const struct docker_daemon *daemon,
                       struct docker_files *out, struct error *error);

void docker_files_remove(const struct docker_files *files);
