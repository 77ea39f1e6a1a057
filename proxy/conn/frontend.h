/* The ways in. Each finds a destination and hands it to the same gate. */
#pragma once

#include "proxy/conn/connection.h"

/* Chooses the first stage. A captured connection knows its destination already. */
void frontend_begin(struct connection *connection, enum socket_role role, uint16_t host_port);

/* The same for a connection to a published port. */
void frontend_begin_inbound(struct connection *connection, uint16_t host_port);

bool frontend_detect_protocol(struct connection *connection);
bool frontend_greet_socks(struct connection *connection);
bool frontend_read_socks(struct connection *connection);
bool frontend_read_http(struct connection *connection);

/* Waits for the gate, then tells the client how it went. */
bool frontend_open(struct connection *connection);

/* Tells the client that its tunnel is open. */
bool frontend_confirm_open(struct connection *connection);
