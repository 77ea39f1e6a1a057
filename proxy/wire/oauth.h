/* The request and the response with which an OAuth client refreshes its tokens. */
#pragma once

#include "common/memory.h"
#include "common/reader.h"

enum { OAUTH_MAX_BODY = 64 * 1024 };

/*
 * Returns the refresh token of a body in JSON or in a form, for the caller to free. Returns NULL if
 * any server could take the body for another grant, or find another token in it.
 */
char *oauth_read_refresh(struct reader body);

/* Adds the tokens that a response gives. Fails if the body is not a complete JSON object. */
bool oauth_read_tokens(struct reader body, struct strings *out);
