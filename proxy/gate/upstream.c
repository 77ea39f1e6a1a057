#include "proxy/gate/upstream.h"

#include "common/memory.h"

#include <ctype.h>

enum { DEFAULT_SOCKS_PORT = 1080 };

static bool percent_decode(struct reader text, char out[UPSTREAM_CREDENTIAL_SIZE])
{
    size_t length = 0;
    for (uint8_t c; reader_u8(&text, &c); out[length++] = (char)c) {
        if (c == '%' && text.length >= 2 && isxdigit((unsigned char)text.data[0]) &&
            isxdigit((unsigned char)text.data[1])) {
            c = (uint8_t)strtoul((char[]){text.data[0], text.data[1], '\0'}, NULL, 16);
            reader_take(&text, 2, NULL);
        }
        if (c == '\0' || length + 1 == UPSTREAM_CREDENTIAL_SIZE)
            return false;
    }
    out[length] = '\0';
    return true;
}

static bool skip_socks_scheme(struct reader *url)
{
    if (reader_skip(url, "socks5://"))
        return true;
    if (reader_skip(url, "socks5h://"))
        return true;
    return reader_skip(url, "socks://");
}

/* Skips "http://". A URL without a scheme counts as HTTP too. Fails for any other scheme. */
static bool skip_http_scheme(struct reader *url)
{
    if (reader_skip(url, "http://"))
        return true;
    return !memmem(url->data, url->length, "://", strlen("://"));
}

/* Takes "USER:PASSWORD@" from the front of `url`, if present. */
static bool take_credentials(struct reader *url, struct upstream_route *out)
{
    const char *at = memrchr(url->data, '@', url->length);
    struct reader credentials = {"", 0};
    if (at) {
        reader_take(url, (size_t)(at - url->data), &credentials);
        reader_take(url, 1, NULL);
    }
    if (!percent_decode(reader_item(&credentials, ':'), out->user))
        return false;
    return percent_decode(credentials, out->password);
}

static bool parse_url(struct reader url, struct upstream_route *out, struct error *error)
{
    const bool socks = skip_socks_scheme(&url);
    if (!socks) {
        if (!skip_http_scheme(&url))
            return error_set(error, "an upstream proxy is http:// or socks5://; to use none, pass "
                                    "--upstream-proxy none");
    }
    out->kind = socks ? UPSTREAM_SOCKS : UPSTREAM_HTTP;
    if (!take_credentials(&url, out))
        return error_set(error, "the user name and the password have at most 255 bytes each");
    const uint16_t default_port = socks ? DEFAULT_SOCKS_PORT : PORT_HTTP;
    if (!host_parse_destination(reader_item(&url, '/'), default_port, &out->proxy))
        return error_set(error,
                         "write http://[USER:PASSWORD@]HOST:PORT, or the same with socks5://");
    return true;
}

static bool skip_wildcard(struct reader *entry)
{
    if (reader_skip(entry, "*."))
        return true;
    return reader_skip(entry, ".");
}

/* A name includes its subdomains. An invalid entry is ignored, so its host uses the proxy. */
static void add_exception(struct host_set *exceptions, struct reader entry)
{
    if (skip_wildcard(&entry))
        entry = reader_trimmed(entry);
    AUTO_FREE char *domain = memory_format(".%.*s", (int)entry.length, entry.data);
    if (!host_set_add(exceptions, reader_of(domain), NULL))
        host_set_add(exceptions, entry, NULL);
}

bool upstream_parse(const char *url, const char *no_proxy, struct upstream_route *out,
                    struct error *error)
{
    *out = (struct upstream_route){0};
    if (!url || strcasecmp(url, "none") == 0)
        return true;
    if (!parse_url(reader_trimmed(reader_of(url)), out, error))
        return false;
    out->exceptions = host_set_new();
    for (struct reader rest = reader_of(no_proxy ? no_proxy : ""); rest.length > 0;) {
        for (struct reader item = reader_item(&rest, ','); item.length > 0;)
            add_exception(out->exceptions, reader_item(&item, ' '));
    }
    return true;
}

bool upstream_is_used(const struct upstream_route *route, const struct destination *destination)
{
    return route->kind != UPSTREAM_NONE && !host_set_contains(route->exceptions, destination);
}

void upstream_free(struct upstream_route *route)
{
    host_set_free(route->exceptions);
    route->exceptions = NULL;
}
