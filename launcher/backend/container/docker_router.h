/*
 * The router's container. Docker has no step between making a network namespace and starting a
 * program in it, and a rootful daemon's namespaces cannot be joined without root. So a container of
 * its own, made from an empty image, runs a copy of sbx-net with CAP_NET_ADMIN. That sets up the
 * namespace, sends the proxy its listeners, drops the capability, and then makes the sockets for
 * forwarded ports. The command's container shares only its network namespace.
 */
#pragma once

#include "launcher/backend/backend.h"

/* sbx-net is the router if it is started under this name. */
#define DOCKER_ROUTER_NAME "sbx-net-router"

struct docker_router {
    int channel; /* The router exits when this is closed. */
    bool capturing;
    struct stat netns;
};

/* On the host: gives the router the spec's channels, closes them here, and waits until it is ready.
 */
bool docker_router_set_up(struct docker_router *router, const struct sandbox_spec *spec,
                          struct error *error);

/* Tells whether a process is in the router's network namespace. */
bool docker_router_has(const struct docker_router *router, pid_t pid);

/* In the container. `program` is the path by which it was started. */
_Noreturn void docker_router_main(const char *program);
