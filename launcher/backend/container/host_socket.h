/*
 * A socket file, mounted in a container, through which a program of sbx-net's in there reaches the
 * host. It accepts one connection and is then removed, before any command runs.
 */
#pragma once

#include "common/error.h"

#define HOST_SOCKET_NAME "socket"

/* Listens in `folder`. Any user may connect, so a folder above it must be private. */
int host_socket_listen(const char *folder, struct error *error);

/* Accepts the waiting connection, closes `listener` and removes its file. Returns -1 on failure. */
int host_socket_accept(int listener, const char *folder);

/* In the container, connects to the socket beside `program`. A failure ends the process. */
int host_socket_connect(const char *program);
