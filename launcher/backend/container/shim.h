/*
 * The Podman back end. Its process, the shim, talks to the supervisor as the native back end's init
 * does. The shim has Podman create the container, sets up our router in the container's network
 * namespace before the command starts, and removes the container at the end, even if the supervisor
 * is killed.
 *
 * shim.c is that process, podman.c checks the settings and builds Podman's arguments, and
 * exec_monitor.c runs further commands. The streams go through Podman, and not through a socket to
 * init_main.c as with Docker, because SELinux lets no container connect to a socket of the user's.
 */
#pragma once

#include "launcher/backend/backend.h"

extern const struct backend_ops PODMAN_BACKEND;
