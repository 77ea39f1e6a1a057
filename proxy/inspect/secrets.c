#include "proxy/inspect/secrets.h"

#include "common/base64.h"
#include "common/memory.h"
#include "common/text.h"
#include "proxy/inspect/logins.h"

/* A value with fewer bytes after its prefix is no key of that kind. */
enum { MIN_AFTER_PREFIX = 8 };

/* Placeholders may be stored with these, so none can be removed. A longer one comes first. */
static const char *const PREFIXES[] = {
    "sk-ant-api03-", "sk-ant-oat01-", "sk-ant-admin01-",
    "sk-ant-",       "sk-proj-",      "sk-svcacct-",
    "sk-admin-",     "sk-or-v1-",     "sk-",
    "sk_live_",      "sk_test_",      "rk_live_",
    "rk_test_",      "github_pat_",   "ghp_",
    "gho_",          "ghu_",          "ghs_",
    "glpat-",        "xoxb-",         "xoxp-",
    "xapp-",         "AIza",          "ya29.",
    "npm_",          "pypi-",         "hf_",
    "gsk_",          "xai-",          "pplx-",
    "lin_api_",      "dop_v1_",
};

const char *secrets_known_prefix(const char *value)
{
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        if (text_starts_with(value, PREFIXES[i]) &&
            strlen(value) >= strlen(PREFIXES[i]) + MIN_AFTER_PREFIX)
            return PREFIXES[i];
    }
    return NULL;
}

/*
 * Returns the length of the placeholder's prefix at the end of `before`. A stored placeholder may
 * have no prefix, or that of an earlier value. If the value has none, the text is the user's own.
 */
static size_t prefix_length(const struct secret *secret, struct reader before)
{
    for (size_t i = 0; secret->prefix && i < COUNT_OF(PREFIXES); i++) {
        const size_t length = strlen(PREFIXES[i]);
        if (length <= before.length &&
            memcmp(before.data + before.length - length, PREFIXES[i], length) == 0)
            return length;
    }
    return 0;
}

static const char *find_placeholder(const struct secret *secret, struct reader text)
{
    if (!secret->placeholder || text.length == 0)
        return NULL;
    return memmem(text.data, text.length, secret->placeholder, strlen(secret->placeholder));
}

bool secrets_is_placeholder(const struct secrets *secrets, struct reader text)
{
    for (size_t i = 0; i < secrets->count; i++) {
        const struct secret *secret = &secrets->items[i];
        const char *found = find_placeholder(secret, text);
        if (!found)
            continue;
        const struct reader before = {text.data, (size_t)(found - text.data)};
        return prefix_length(secret, before) + strlen(secret->placeholder) == text.length;
    }
    return false;
}

void secrets_note_target(const struct secrets *secrets, struct reader target)
{
    for (size_t i = 0; i < secrets->count; i++)
        secrets->items[i].was_in_url |= find_placeholder(&secrets->items[i], target) != NULL;
}

static void erase_value(struct secret *secret)
{
    if (secret->value)
        explicit_bzero(secret->value, strlen(secret->value));
    free(secret->value);
}

void secrets_set_value(struct secret *secret, struct reader value)
{
    erase_value(secret);
    secret->value = memory_checked(strndup(value.data, value.length));
}

bool secrets_is_for(const struct secret *secret, const struct destination *destination)
{
    if (host_set_contains(secret->hosts, destination))
        return true;
    if (!destination->host.is_address)
        return false;
    /* A NAT64 or 6to4 address leads to the IPv4 address inside it. */
    const struct address inner = address_unwrapped(&destination->host.address);
    return host_set_contains(secret->hosts,
                             &(struct destination){host_from_address(&inner), destination->port});
}

bool secrets_cover(const struct secrets *secrets, const struct destination *destination)
{
    for (size_t i = 0; i < secrets->count; i++) {
        if (secrets_is_for(&secrets->items[i], destination))
            return true;
    }
    return false;
}

/* Finds the first placeholder for this destination, and advances `text` past the placeholder. */
static const struct secret *take_next(const struct secrets *secrets,
                                      const struct destination *destination, struct reader *text,
                                      struct reader *before)
{
    const struct secret *first = NULL;
    for (const struct secret *secret = secrets->items; secret < secrets->items + secrets->count;
         secret++) {
        const char *found = find_placeholder(secret, *text);
        if (found && (!first || found < before->data + before->length) &&
            secrets_is_for(secret, destination)) {
            first = secret;
            *before = (struct reader){text->data, (size_t)(found - text->data)};
        }
    }
    if (first)
        reader_take(text, before->length + strlen(first->placeholder), NULL);
    return first;
}

static bool swap_text(const struct secrets *secrets, const struct destination *destination,
                      struct reader text, unsigned *swaps, struct buffer *out)
{
    const unsigned earlier = *swaps;
    struct reader before = {0};
    for (; *swaps < SECRETS_MAX_SWAPS; ++*swaps) {
        const struct secret *secret = take_next(secrets, destination, &text, &before);
        if (!secret)
            break;
        buffer_add(out, before.data, before.length - prefix_length(secret, before));
        buffer_add(out, secret->value, strlen(secret->value));
    }
    if (*swaps > earlier)
        buffer_add(out, text.data, text.length);
    return *swaps > earlier;
}

static bool swap_basic(const struct secrets *secrets, const struct destination *destination,
                       struct reader encoded, unsigned *swaps, struct buffer *out)
{
    AUTO_BUFFER struct buffer pair = {0};
    if (!base64_append_decoded(&pair, encoded))
        return false;
    AUTO_BUFFER struct buffer real = {0};
    if (!swap_text(secrets, destination, buffer_bytes(&pair), swaps, &real))
        return false;
    buffer_format(out, "Basic ");
    base64_append_encoded(out, buffer_bytes(&real));
    return true;
}

/* Finds the base64 text of an `Authorization: Basic` field. */
static bool find_basic(struct reader name, struct reader value, struct reader *encoded)
{
    if (!reader_is(name, "Authorization"))
        return false;
    *encoded = value;
    return reader_skip(encoded, "Basic ");
}

bool secrets_swap(const struct secrets *secrets, const struct destination *destination,
                  struct reader name, struct reader value, unsigned *swaps, struct buffer *out)
{
    if (secrets->count == 0 || value.length == 0)
        return false;
    struct reader encoded;
    if (find_basic(name, value, &encoded)) {
        if (swap_basic(secrets, destination, encoded, swaps, out))
            return true;
    }
    return swap_text(secrets, destination, value, swaps, out);
}

void secrets_free(struct secrets *secrets)
{
    for (size_t i = 0; i < secrets->count; i++) {
        struct secret *secret = &secrets->items[i];
        erase_value(secret);
        free(secret->name);
        free(secret->placeholder);
        host_set_free(secret->hosts);
    }
    free(secrets->items);
    logins_free(secrets->logins);
    *secrets = (struct secrets){0};
}
