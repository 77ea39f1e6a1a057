/* The sandbox's DNS server, on UDP and TCP. The answers come from the gate. */
#pragma once

#include "proxy/gate/gate.h"

enum {
    NAMESERVER_MAX_WAITING = 1024, /* datagrams */
    NAMESERVER_MAX_STREAMS = 64,
    NAMESERVER_IDLE_MS = 10000,
};

struct nameserver {
    struct gate *gate;
    LIST_HEAD(, datagram) datagrams;
    LIST_HEAD(, dns_stream) streams;
    size_t datagram_count;
    size_t stream_count;
};

/* Serves one datagram from this socket. Returns false if there was none. */
bool nameserver_receive(struct nameserver *server, int fd);

/* Takes over an accepted socket. */
void nameserver_start_stream(struct nameserver *server, int fd);

void nameserver_free(struct nameserver *server);
