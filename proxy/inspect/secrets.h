/* Secret injection. The command sees only a placeholder, which the proxy replaces in headers. */
#pragma once

#include "allowlist/host_set.h"
#include "common/buffer.h"

enum { SECRETS_MAX_VALUE = 16 * 1024, SECRETS_MAX_SWAPS = 16 /* in one request */ };

struct secret {
    char *name;
    char *placeholder;  /* without the prefix; NULL for a login, which only names hosts */
    const char *prefix; /* what the command gets before the placeholder; static, or NULL */
    char *value;
    struct host_set *hosts;
    bool is_user_name; /* of a git login; some hosts take the token in its place */
    bool was_in_url;   /* the proxy has seen the placeholder in a request's target */
};

struct secrets {
    struct secret *items;
    size_t count;
    bool refuses_foreign_keys; /* see foreign_key.h */
    struct logins *logins;     /* or NULL */
};

/* Returns the well-known start of a key, such as `ghp_`, as a static string, or NULL. */
const char *secrets_known_prefix(const char *value);

/* A port of 0 asks about any port. */
bool secrets_is_for(const struct secret *secret, const struct destination *destination);

/* Tells whether the text is one whole placeholder. */
bool secrets_is_placeholder(const struct secrets *secrets, struct reader text);

/* Sets `was_in_url` of each secret whose placeholder is in this target. */
void secrets_note_target(const struct secrets *secrets, struct reader target);

/* Erases the old value, and copies in the new one. */
void secrets_set_value(struct secret *secret, struct reader value);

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
