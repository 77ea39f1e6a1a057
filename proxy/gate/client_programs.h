/*
 * Tells which program made a connection, under --trace programs. The tracer sends each socket that
 * is about to connect. The socket is held only until it has a port, by which its connection is
 * then known. A program can choose its name, so the name goes into the log and nowhere else.
 */
#pragma once

#include "common/message.h"

#include <event2/event.h>

struct client_programs;

/* Takes over the channel from the tracer. */
struct client_programs *client_programs_new(struct event_base *base, int channel);

/* `client` is an accepted socket. `out` is empty if the program is unknown. */
void client_programs_take(struct client_programs *programs, int client,
                          char out[MESSAGE_PROGRAM_SIZE]);

/* Accepts NULL. */
void client_programs_free(struct client_programs *programs);
