/* The sockets that the proxy serves inside the namespace. */
#pragma once

#include "common/message.h"
#include "router/family.h"

/* Opens a non-blocking socket on the address for `role`. On failure, returns -1 with errno set. */
int sockets_open(enum socket_role role, const struct family *family, uint16_t port);

/* Tells whether this family can be used at all. IPv6 may be off. */
bool sockets_supports_family(const struct family *family);
