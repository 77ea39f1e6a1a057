/* The sandbox's DNS server, on UDP and TCP. The answers come from the gate. */
#pragma once

#include "proxy/gate/gate.h"

enum {
    DNS_SERVER_MAX_WAITING = 1024, /* datagrams */
    DNS_SERVER_MAX_STREAMS = 64,
    DNS_SERVER_IDLE_MS = 10000,
};

struct dns_server {
    struct gate *gate;
    LIST_HEAD(, datagram) datagrams;
    LIST_HEAD(, dns_stream) streams;
    size_t datagram_count;
    size_t stream_count;
};

/* Serves one datagram from this socket. Returns false if there was none. */
bool dns_server_receive(struct dns_server *server, int fd);

/* Takes ownership of an accepted TCP socket. */
void dns_server_start_stream(struct dns_server *server, int fd);

void dns_server_free(struct dns_server *server);
