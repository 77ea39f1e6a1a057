/* A socket inside the sandbox on which connections or queries arrive. */
#pragma once

#include "proxy/conn/connection.h"
#include "proxy/conn/dns_server.h"

struct listener {
    enum socket_role role;
    uint16_t host_port; /* the target port, for SOCKET_HOST_PORT */
    struct connections *connections;
    struct dns_server *dns_server;
    struct event event;
    struct event backoff_timer;
};

/* Takes ownership of `fd`. The caller must have set the fields above the events. */
void listener_start(struct listener *listener, int fd);

/* Accepts what is still queued, so that a command's last attempts are checked and logged too. */
void listener_drain(struct listener *listener);

void listener_stop(struct listener *listener);
