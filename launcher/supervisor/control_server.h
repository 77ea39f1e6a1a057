/* The supervisor's end of the control socket: it tells of the run, and takes answers and ports. */
#pragma once

#include "launcher/control/protocol.h"
#include "launcher/supervisor/approvals.h"
#include "launcher/supervisor/port_forward.h"

struct control_server {
    int fd;        /* -1 if the command could reach it, so that there is none */
    json_t *facts; /* what does not change during the run */
    struct approvals *approvals;
    struct port_forwards *ports;
    struct event *event;
};

bool control_server_listen(struct control_server *server, const struct xdg_dirs *xdg,
                           const char *run, struct error *error);

/* `facts` is taken over. */
void control_server_start(struct control_server *server, struct event_base *base,
                          struct approvals *approvals, struct port_forwards *ports, json_t *facts);

void control_server_stop(struct control_server *server);
