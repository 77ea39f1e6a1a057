/*
 * The tokens of the user's own logins, which the agent holds itself, for the `foreign-key` check.
 * Only their hashes are kept, one a line, in a file that all strict runs of a profile append to. So
 * a token that one run has seen refreshed is known to the others, and to later runs.
 */
#pragma once

#include "common/buffer.h"

#include <sys/types.h>

struct logins {
    int fd;               /* open for reading and appending */
    off_t offset;         /* how much of the file has been read */
    struct buffer hashes; /* the newest lines */
};

bool logins_have(struct logins *logins, struct reader token);

/* If the file cannot be written, only this process knows the token, and the result is false. */
bool logins_add(struct logins *logins, struct reader token);

/* `logins` may be NULL. */
void logins_free(struct logins *logins);
