/* The server of the control socket. It reports the run's state, and takes its requests. */
#pragma once

#include "launcher/control/protocol.h"
#include "launcher/supervisor/approvals.h"
#include "launcher/supervisor/exec_sessions.h"
#include "launcher/supervisor/port_forward.h"

struct control_server {
    int fd;        /* -1 if there is no socket, because the command could reach it */
    json_t *facts; /* the part of the state that is constant during the run */
    struct approvals *approvals;
    struct port_forwards *ports;
    struct exec_sessions execs; /* filled before control_server_start */
    struct event *event;
};

/* Binds the socket of the run with this name. Clients are served after control_server_start. */
bool control_server_listen(struct control_server *server, const struct xdg_dirs *xdg,
                           const char *run, struct error *error);

/* Takes ownership of `facts`. */
void control_server_start(struct control_server *server, struct event_base *base,
                          struct approvals *approvals, struct port_forwards *ports, json_t *facts);

void control_server_stop(struct control_server *server);

/* Returns what `status` shows of this run, with its open questions and its ports. */
json_t *control_server_describe(const struct control_server *server);
