/*
 * Under `strict`, a host that has a secret gets no credential but the user's own. A field counts as
 * a credential by its name, and is checked as the server would see it, after the swap. So a
 * placeholder that would not be swapped is foreign too: anyone could make that text his password.
 */
#pragma once

#include "proxy/inspect/secrets.h"

struct foreign_key_check {
    const struct secrets *secrets;
    const struct destination *destination;
    bool is_swapped; /* the fields' placeholders will be replaced */
    unsigned swaps;  /* starts at 0 */
};

/* Tells whether the check applies to a host. It then covers all of the host's ports. */
bool foreign_key_applies(const struct secrets *secrets, const struct host *host);

/* Call this for each of a request's fields, in order. */
bool foreign_key_in_field(struct foreign_key_check *check, struct reader name, struct reader value);

/* Tells whether a trailer has a credential. No placeholder is swapped there, so none is allowed. */
bool foreign_key_in_trailer(struct reader name, struct reader value);

/* `target` is a path with its query. */
bool foreign_key_in_target(const struct foreign_key_check *check, struct reader target);
