/*
 * The front ends: HTTP proxy, SOCKS5, transparent capture and forwarded ports. Each finds the
 * client's destination and starts an egress.
 */
#pragma once

#include "proxy/conn/connection.h"
#include "proxy/wire/http.h"

/* Chooses the first stage. A captured connection knows its destination already. */
void frontend_begin(struct connection *connection, enum socket_role role, uint16_t host_port);

/* Chooses the first stage of a connection to a published port. */
void frontend_begin_inbound(struct connection *connection, uint16_t host_port);

/* These stages read the client's proxy handshake. A shared port accepts both HTTP and SOCKS5. */
bool frontend_read_balancer_header(struct connection *connection);
bool frontend_detect_protocol(struct connection *connection);
bool frontend_greet_socks(struct connection *connection);
bool frontend_read_socks(struct connection *connection);
bool frontend_read_http(struct connection *connection);

/* Finds the destination of a request in absolute form, or of a CONNECT. */
bool frontend_parse_target(const struct http_request *request, struct destination *out);

/* Reads the SNI or Host of a connection to a real address that several hosts share. */
bool frontend_choose_name(struct connection *connection);

/* Waits until the egress is open, refused or failed, and then enters the next stage. */
bool frontend_open(struct connection *connection);

/* Tells the client that its tunnel is open. */
bool frontend_confirm_open(struct connection *connection);
