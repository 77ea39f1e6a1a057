/* A socket inside the sandbox on which connections or queries arrive. */
#pragma once

#include "proxy/conn/connection.h"
#include "proxy/conn/dns_server.h"

struct listener {
    enum socket_role role;
    uint16_t host_port; /* where one for a host port leads */
    struct connections *connections;
    struct dns_server *dns_server;
    struct event event;
    struct event backoff_timer;
};

/* Takes over `fd`. The fields above the events must be set. */
void listener_start(struct listener *listener, int fd);

/* Takes in what is still waiting, so that a command's last attempts are judged and logged too. */
void listener_drain(struct listener *listener);

void listener_stop(struct listener *listener);
