/*
 * The channel from `sbx-net` inside a run to the run's supervisor. It needs no socket of its own,
 * so a run that does not use it pays nothing.
 *
 *   1. The client asks the proxy's HTTP port for `CONNECT sbx-net.invalid:SERVICE`.
 *   2. The proxy hands the connection to the supervisor, which forks a confined responder.
 *   3. The responder sends INSIDE_GREETING. A close in its place means "busy, try again".
 *   4. The client sends the service's argument, which may be empty, and a NUL.
 *   5. The responder sends its reply and a NUL, and exits. A reply with no NUL was cut short.
 *
 *   protocol     the argument's parser, and I/O for both ends
 *   client       finds the run, and asks it
 *   run_rules    both ends of the reply with the rules
 *   run_records  both ends of the reply with the log
 *   redact       keeps passwords out of replies
 */
#pragma once

#include "common/buffer.h"
#include "common/inside_service.h"

/*
 * This folder holds sbx-net, and is first on the command's PATH, so the command must not be able to
 * add to it. The sandbox's /dev is read-only, and its /run is not.
 */
#define INSIDE_BIN "/dev/sbx-net"
#define INSIDE_PROGRAM INSIDE_BIN "/sbx-net"

/* The target of this symlink is the proxy's port. It still tells that after `env -i`. */
#define INSIDE_PORT_LINK INSIDE_BIN "/.proxy-port"

/* A sandbox that cannot have the link gets the port in this variable; 0 if there is no channel. */
#define INSIDE_PORT_VARIABLE "SBX_NET_PROXY_PORT"

#define INSIDE_GREETING "HTTP/1.1 200 OK\r\n\r\n"

enum {
    INSIDE_ARGUMENT_SIZE = 8192, /* with its NUL */
    INSIDE_ARGUMENT_MS = 2000,   /* for the client to send it */
    INSIDE_RESPONDER_MS = 20000, /* for a responder's whole life */
};

/* Checks the bytes that a client has sent so far. When they are done, they are a C string. */
enum parse_result inside_parse_argument(enum inside_service service, struct reader bytes);

/* Receives a valid argument from a non-blocking socket, within INSIDE_ARGUMENT_MS. */
bool inside_receive_argument(int fd, enum inside_service service, char out[INSIDE_ARGUMENT_SIZE]);

/* Sends all the bytes, and waits for room as long as it takes. */
bool inside_send(int fd, struct reader bytes);
