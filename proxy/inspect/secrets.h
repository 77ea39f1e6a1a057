/* Secret injection. The command sees only a placeholder, which the proxy replaces in headers. */
#pragma once

#include "allowlist/host_set.h"
#include "common/buffer.h"

enum { SECRETS_MAX_VALUE = 16 * 1024, SECRETS_MAX_SWAPS = 16 /* in one request */ };

struct secret {
    char *name;
    char *placeholder;
    char *value;
    struct host_set *hosts;
    bool is_user_name; /* of a git login; some hosts take the token in its place */
};

struct secrets {
    struct secret *items;
    size_t count;
};

/* Tells whether any secret is for this destination. */
bool secrets_cover(const struct secrets *secrets, const struct destination *destination);

/*
 * Appends a field's value to `out` with this destination's placeholders replaced, and returns true.
 * If there is none to replace, appends nothing. `swaps` counts the request's replacements so far.
 */
bool secrets_swap(const struct secrets *secrets, const struct destination *destination,
                  struct reader name, struct reader value, unsigned *swaps, struct buffer *out);

/* Erases the values before freeing them. */
void secrets_free(struct secrets *secrets);
