/* Hands the connections of `sbx-net` inside the sandbox to the supervisor. */
#pragma once

#include "proxy/conn/connection.h"

/* Tells whether a CONNECT request to this destination is for the run's supervisor. */
bool handover_is_wanted(const struct connection *connection, const struct destination *destination);

/* Ends the connection in the proxy, with no record. Over the rate limit, it is only closed. */
bool handover_to_supervisor(struct connection *connection, const struct destination *destination);
