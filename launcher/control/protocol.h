/*
 * A run's control socket. It has an abstract name, so it leaves no file behind, and no sandbox can
 * see it: such names belong to a network namespace. Each side checks that the other is the same
 * user. A client sends one JSON packet, and gets one back with the state of the run.
 */
#pragma once

#include "launcher/util/xdg.h"

#include <jansson.h>
#include <sys/socket.h>
#include <sys/un.h>

/* What the names of this user's sockets start with. The run's name follows. */
char *control_prefix(const struct xdg_dirs *xdg);

/* Returns the length of the address. */
socklen_t control_address(const struct xdg_dirs *xdg, const char *run, struct sockaddr_un *out);

int control_socket(void);

/* Returns the peer's process id, which is 0 if we cannot see it, or -1 if it is another user. */
pid_t control_peer(int fd);

/* Neither waits. */
bool control_send(int fd, const json_t *packet);
json_t *control_receive(int fd);
