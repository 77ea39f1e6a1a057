/* The images of a Docker run: the user's, and an empty one for the router. */
#pragma once

#include "launcher/backend/container/docker_daemon.h"

struct docker_image {
    char *id;
    struct strings volumes; /* the paths of its VOLUME instructions */
};

#define AUTO_DOCKER_IMAGE __attribute__((cleanup(docker_image_free)))

/* Pulls the image if the daemon does not have it. */
bool docker_image_get(const struct docker_daemon *daemon, const char *name,
                      struct docker_image *out, struct error *error);

/* Gets the image with no files, and imports it on first use through a file in `folder`. */
bool docker_image_get_empty(const struct docker_daemon *daemon, const char *folder,
                            struct docker_image *out, struct error *error);

void docker_image_free(struct docker_image *image);
