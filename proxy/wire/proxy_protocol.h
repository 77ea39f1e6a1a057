/* Version 2 of the PROXY protocol, in whose header a load balancer names the real client. */
#pragma once

#include "allowlist/address.h"

/* This bounds the addresses together with the extensions after them, which are skipped. */
enum { PROXY_PROTOCOL_MAX_PAYLOAD = 4096 };

struct proxy_protocol_header {
    size_t length;
    bool is_local; /* the balancer's own connection, such as a health check; there is no `client` */
    struct address client;
};

/* A client that did not come by TCP over IPv4 or IPv6 makes the header invalid. */
enum parse_result proxy_protocol_parse(struct reader bytes, struct proxy_protocol_header *out);
