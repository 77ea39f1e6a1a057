/*
 * The Docker back end. Its process, the driver, runs two containers: one that sets up the network
 * namespace (docker_router.h), and the command's, which joins that namespace and never has a
 * capability. The first process in each is sbx-net's own, and exits when its connection to the
 * driver closes. So both containers end and are removed even if the driver is killed.
 *
 *   docker            the driver
 *   docker_daemon     finds and checks the daemon
 *   docker_image      inspects, pulls and imports images
 *   docker_files      the programs and files that the containers are given
 *   docker_arguments  the arguments of `docker run`
 *   docker_router     the router's container, from both sides
 *   host_socket       the socket by which a container reaches the driver
 *   init_*            the first process of the command's container, and the driver's side of it
 */
#pragma once

#include "launcher/backend/backend.h"

extern const struct backend_ops DOCKER_BACKEND;
