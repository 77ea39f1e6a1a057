/* Tells a client, in its own protocol, that it was refused or that its server is unreachable. */
#pragma once

#include "proxy/conn/connection.h"
#include "proxy/gate/error_page.h"

/* A captured connection gets this long to send the first bytes, which show its protocol. */
enum { REJECT_DETECT_MS = 250 };

/* Refuses an open connection because of its traffic. */
bool reject_begin(struct connection *connection, enum reason reason);

/* Answers an HTTP/1 request in place of the server, and closes. */
bool reject_answer(struct connection *connection, const struct error_page *page);

/* Sends the client the reason, or resets the connection if no reply can be sent. */
bool reject_explain(struct connection *connection);

/* Closes once the reply is sent. Closing with unread input would reset, and lose the reply. */
bool reject_close(struct connection *connection);
