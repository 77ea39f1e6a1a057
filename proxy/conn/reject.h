/* Tells a client, in its own protocol, that it was refused or that its server is out of reach. */
#pragma once

#include "proxy/conn/connection.h"
#include "proxy/gate/error_page.h"

/* How long to wait for the first bytes of a captured connection, to learn what it speaks. */
enum { REJECT_DETECT_MS = 250 };

/* Refuses an open connection for something that it carried. */
bool reject_begin(struct connection *connection, enum reason reason);

/* Answers an HTTP/1 request in place of the server, and closes. */
bool reject_answer(struct connection *connection, const struct error_page *page);

bool reject_explain(struct connection *connection);

/* Closes after the last bytes are out. Closing with input unread would reset them away. */
bool reject_close(struct connection *connection);
