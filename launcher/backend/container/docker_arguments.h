/* The arguments of the two `docker run` commands. */
#pragma once

#include "launcher/backend/container/container_mounts.h"
#include "launcher/backend/container/docker_files.h"
#include "launcher/backend/container/docker_image.h"

struct docker_plan {
    const struct sandbox_spec *spec;
    const struct container_mounts *mounts;
    struct docker_daemon daemon;
    struct docker_files files;
    struct docker_image image;
    struct docker_image empty_image;
    char *router_name; /* of its container */
    char *command_name;
};

/* Refuses an image with a VOLUME in one of the host's folders. */
bool docker_arguments_check(const struct docker_plan *plan, struct error *error);

void docker_arguments_for_router(const struct docker_plan *plan, struct strings *words);
void docker_arguments_for_command(const struct docker_plan *plan, struct strings *words);
