#include "proxy/gate/upstream.h"

#include "common/memory.h"

#include <ctype.h>

enum { DEFAULT_SOCKS_PORT = 1080 };

static bool decode(struct reader text, char out[UPSTREAM_CREDENTIAL_SIZE])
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

static bool parse_url(struct reader url, struct upstream_route *out, struct error *error)
{
    const bool socks = reader_skip(&url, "socks5://") || reader_skip(&url, "socks5h://") ||
                       reader_skip(&url, "socks://");
    if (!socks && !reader_skip(&url, "http://") &&
        memmem(url.data, url.length, "://", strlen("://")))
        return error_set(
            error,
            "an upstream proxy is http:// or socks5://; to use none, pass --upstream-proxy none");
    out->kind = socks ? UPSTREAM_SOCKS : UPSTREAM_HTTP;
    const char *at = memrchr(url.data, '@', url.length);
    struct reader credentials = {"", 0};
    if (at && reader_take(&url, (size_t)(at - url.data), &credentials))
        reader_take(&url, 1, NULL);
    if (!decode(reader_item(&credentials, ':'), out->user) || !decode(credentials, out->password))
        return error_set(error, "the user name and the password have at most 255 bytes each");
    return host_parse_destination(reader_item(&url, '/'), socks ? DEFAULT_SOCKS_PORT : PORT_HTTP,
                                  &out->proxy) ||
           error_set(error, "write http://[USER:PASSWORD@]HOST:PORT, or the same with socks5://");
}

/* A name stands for the names under it too. An entry that we cannot read goes through the proxy. */
static void add_exception(struct policy *exceptions, struct reader entry)
{
    if (reader_skip(&entry, "*.") || reader_skip(&entry, "."))
        entry = reader_trimmed(entry);
    AUTO_FREE char *domain = memory_format(".%.*s", (int)entry.length, entry.data);
    struct rule rule;
    if (rule_parse(reader_of(domain), true, &rule, NULL) || rule_parse(entry, true, &rule, NULL))
        policy_add(exceptions, &rule, "NO_PROXY", 0, NULL);
}

bool upstream_parse(const char *url, const char *no_proxy, struct upstream_route *out,
                    struct error *error)
{
    *out = (struct upstream_route){0};
    if (!url || strcasecmp(url, "none") == 0)
        return true;
    if (!parse_url(reader_trimmed(reader_of(url)), out, error))
        return false;
    out->exceptions = policy_new();
    for (struct reader rest = reader_of(no_proxy ? no_proxy : ""); rest.length > 0;) {
        for (struct reader item = reader_item(&rest, ','); item.length > 0;)
            add_exception(out->exceptions, reader_item(&item, ' '));
    }
    return true;
}

struct search {
    uint16_t port;
    bool found;
};

static void note_exception(const struct rule *rule, void *context)
{
    struct search *search = context;
    search->found |= search->port == 0 || rule_find_port(rule, search->port);
}

bool upstream_is_used(const struct upstream_route *route, const struct destination *destination)
{
    if (route->kind == UPSTREAM_NONE)
        return false;
    struct search search = {.port = destination->port};
    const struct host *host = &destination->host;
    if (host->is_address) {
        policy_visit_address(route->exceptions, &host->address, note_exception, &search);
        policy_visit_any(route->exceptions, note_exception, &search);
    } else {
        policy_visit_name(route->exceptions, host->text, note_exception, &search);
    }
    return !search.found;
}

void upstream_free(struct upstream_route *route)
{
    policy_free(route->exceptions);
    route->exceptions = NULL;
}
