/* The ways in. Each finds a destination and hands it to the same gate. */
#pragma once

#include "proxy/conn/connection.h"

/* Chooses the first stage. A captured connection knows its destination already. */
void entry_begin(struct connection *connection, enum socket_role role, uint16_t host_port);

/* The same for a connection to a published port. */
void entry_begin_visit(struct connection *connection, uint16_t host_port);

bool entry_tell_apart(struct connection *connection);
bool entry_greet_socks(struct connection *connection);
bool entry_read_socks(struct connection *connection);
bool entry_read_http(struct connection *connection);

/* Waits for the gate, then tells the client how it went. */
bool entry_open(struct connection *connection);

/* Tells the client that its tunnel is open. */
bool entry_announce(struct connection *connection);
