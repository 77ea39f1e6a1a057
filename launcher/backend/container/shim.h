/*
 * The Podman back end. Its process, the shim, talks to the supervisor as the native back end's init
 * does. The shim has Podman create the container, sets up our router in the container's network
 * namespace before the command starts, and removes the container at the end, even if the supervisor
 * is killed.
 *
 * shim.c is that process, podman.c checks the settings and builds Podman's arguments, and
 * exec_monitor.c runs further commands.
 */
#pragma once

#include "launcher/backend/backend.h"

extern const struct backend_ops PODMAN_BACKEND;
