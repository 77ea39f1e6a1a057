/* Checks that what a tunnel carries is meant for the host it was opened to. */
#pragma once

#include "proxy/conn/connection.h"

/* How long bytes that might yet become TLS or HTTP are held, on ports that may carry anything. */
enum { SNIFF_UNCLEAR_MS = 250 };

/* Tells TLS, HTTP and other protocols apart by the client's first bytes, and judges a hello. */
bool sniff_protocol(struct connection *connection);

/* Judges a second ClientHello too, until the server's answer shows that none can count. */
bool sniff_watch_retry(struct connection *connection);

/* Lets everything pass from here on, both ways. */
bool sniff_relay(struct connection *connection);

/* Tells whether this is that port, and no rule says `raw`. */
bool sniff_is_strict(const struct connection *connection, uint16_t port);
