/* The last check of what a responder sends. */
#pragma once

#include <jansson.h>

/* Cuts the user and password out of every URL, in every string of the value. */
void redact_json(json_t *value);
