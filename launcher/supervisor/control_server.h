/* The supervisor's end of the control socket: it tells of the run, and takes answers and ports. */
#pragma once

#include "launcher/control/protocol.h"
#include "launcher/supervisor/approvals.h"
#include "launcher/supervisor/port_forward.h"

struct server {
    int fd;        /* -1 if the command could reach it, so that there is none */
    json_t *facts; /* what does not change during the run */
    struct desk *desk;
    struct ports *ports;
    struct event *event;
};

bool server_listen(struct server *server, const struct places *places, const char *run,
                   struct error *error);

/* `facts` is taken over. */
void server_start(struct server *server, struct event_base *base, struct desk *desk,
                  struct ports *ports, json_t *facts);

void server_stop(struct server *server);
