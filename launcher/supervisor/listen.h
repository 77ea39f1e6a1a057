/* The proxy's port on the host's own network, for when there is no namespace to put it in. */
#pragma once

#include "allowlist/address.h"

/* For a socket that the proxy will get. Accepted ones inherit this. With no linger, a proxy that
 * dies resets its peers. */
void listen_set_options(int fd);

/* Sends the proxy a listener for HTTP and SOCKS5 on `channel`. A `port` of 0 becomes a free one. */
bool listen_on_host(const struct address *address, uint16_t *port, int channel,
                    struct error *error);
