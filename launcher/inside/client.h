/* Asks the supervisor of the run that this process is in. protocol.h describes the channel. */
#pragma once

#include "launcher/inside/protocol.h"

#include <jansson.h>

/* Tells whether this process is in a sandbox. No protection depends on the answer. */
bool inside_is_here(void);

/* Appends the service's reply to `reply`. */
bool inside_ask(enum inside_service service, const char *argument, struct buffer *reply,
                struct error *error);

/* Like inside_ask(), for a reply in JSON. Returns NULL on failure. */
json_t *inside_ask_json(enum inside_service service, const char *argument, struct error *error);
