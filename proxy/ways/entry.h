/* The ways in. Each finds a destination and hands it to the same gate. */
#pragma once

#include "proxy/ways/connection.h"

/* Chooses the first stage. A captured connection knows its destination already. */
void entry_begin(struct connection *connection, enum socket_role role);

bool entry_greet_socks(struct connection *connection);
bool entry_read_socks(struct connection *connection);
bool entry_read_http(struct connection *connection);

/* Waits for the gate, then tells the client how it went. */
bool entry_open(struct connection *connection);
