/*
 * Follows an agent's OAuth refreshes under `strict`. The tokens in a response count as the user's
 * own only if the request gave a refresh token that counts already.
 */
#pragma once

#include "proxy/gate/egress.h"

/* Tells whether the request goes to the token URL of an agent's login. `target` has any query. */
bool token_refresh_applies(const struct egress *egress, struct reader method, struct reader target);

/* Tells whether a request's whole body refreshes the user's own login. */
bool token_refresh_read_request(const struct egress *egress, struct reader body);

/* Records the tokens in the response to such a request. Fails if the body is not yet complete. */
bool token_refresh_read_response(const struct egress *egress, struct reader body);
