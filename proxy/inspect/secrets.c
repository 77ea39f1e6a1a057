#include "proxy/inspect/secrets.h"

#include "common/base64.h"
#include "common/memory.h"

static bool is_for(const struct secret *secret, const struct destination *destination)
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
        if (is_for(&secrets->items[i], destination))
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
        const char *found =
            memmem(text->data, text->length, secret->placeholder, strlen(secret->placeholder));
        if (found && (!first || found < before->data + before->length) &&
            is_for(secret, destination)) {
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
        buffer_add(out, before.data, before.length);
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
        explicit_bzero(secret->value, strlen(secret->value));
        free(secret->value);
        free(secret->name);
        free(secret->placeholder);
        host_set_free(secret->hosts);
    }
    free(secrets->items);
    *secrets = (struct secrets){0};
}
