/* Checks that a tunnel's traffic is meant for the host that the tunnel was opened to. */
#pragma once

#include "proxy/conn/connection.h"

/* On a port open to any protocol, bytes that may yet become TLS or HTTP are held this long. */
enum { SNIFF_UNCLEAR_MS = 250 };

/* Detects TLS, HTTP or another protocol from the client's first bytes, and checks a ClientHello. */
bool sniff_protocol(struct connection *connection);

/* Checks a second ClientHello too, unless the server's answer is not a HelloRetryRequest. */
bool sniff_watch_retry(struct connection *connection);

/* Relays all further bytes unchecked, in both directions. */
bool sniff_relay(struct connection *connection);

/* Tells whether the destination has this port, and no rule says `raw`. */
bool sniff_is_strict(const struct connection *connection, uint16_t port);
