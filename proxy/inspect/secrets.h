/* Values that the command knows only by a placeholder, and swapping them into header fields. */
#pragma once

#include "allowlist/host_set.h"
#include "common/buffer.h"

enum { SECRETS_MAX_VALUE = 16 * 1024, SECRETS_MAX_SWAPS = 16 /* in one request */ };

struct secret {
    char *name;
    char *placeholder;
    char *value;
    struct host_set *hosts;
};

struct secrets {
    struct secret *items;
    size_t count;
};

/* Tells whether any secret is for this destination. */
bool secrets_cover(const struct secrets *secrets, const struct destination *destination);

/*
 * Appends a field's value to `out` with this destination's secrets in it, and returns true, or else
 * appends nothing. `swaps` counts those made so far in the request.
 */
bool secrets_swap(const struct secrets *secrets, const struct destination *destination,
                  struct reader name, struct reader value, unsigned *swaps, struct buffer *out);

/* Erases the values too. */
void secrets_free(struct secrets *secrets);
