/* The loopback interface, its addresses and its routes. Each call returns 0 or a libnl error. */
#pragma once

#include "router/family.h"
#include "router/netlink.h"

int routes_bring_up_loopback(struct nl_sock *socket);

/* Adds the source address, which also makes getaddrinfo treat the family as usable. */
int routes_add_source(struct nl_sock *socket, const struct family *family);

/* Makes every address of the family a local one. */
int routes_add_default(struct nl_sock *socket, const struct family *family);

/* Makes connections to 127.0.0.1, where the proxy ports are, use FAMILY_CONGESTION_CONTROL. */
int routes_tune_loopback(struct nl_sock *socket);
