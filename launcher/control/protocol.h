/*
 * The control socket, through which other sbx-net commands query and change a live run. A client
 * sends one JSON packet, and gets one back with the state of the run. Each side checks that the
 * other is the same user. After a request for `exec`, the connection stays open, and carries
 * messages (common/message.h) with signals and the exit status.
 *
 * The socket has an abstract name, so it leaves no file behind, and no sandbox can see it: abstract
 * names belong to a network namespace.
 *
 * protocol.c has what both sides share, and client.c finds runs and sends requests. The server is
 * in supervisor/control_server.c.
 */
#pragma once

#include "launcher/util/packet.h"
#include "launcher/util/xdg.h"

#include <jansson.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Returns the prefix of this user's socket names, to be freed. The run's name follows. */
char *control_prefix(const struct xdg_dirs *xdg);

/* Fills `out` with the address of a run's socket, and returns the length of the address. */
socklen_t control_address(const struct xdg_dirs *xdg, const char *run, struct sockaddr_un *out);

/* Returns a new non-blocking socket of the protocol's type, or -1. */
int control_socket(void);

/* Returns the peer's pid: 0 if it is outside our PID namespace, and -1 if it is another user. */
pid_t control_peer(int fd);

/*
 * Neither call blocks, and `fds` may be NULL. control_receive() returns NULL if no valid packet is
 * waiting.
 */
bool control_send(int fd, const json_t *packet, const struct packet_fds *fds);
json_t *control_receive(int fd, struct packet_fds *fds);
