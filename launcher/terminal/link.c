#include "launcher/terminal/link.h"

#include "allowlist/address_class.h"
#include "common/memory.h"
#include "launcher/terminal/prompt.h"
#include "proxy/wire/form.h"

#include <ctype.h>

static bool has_only_url_characters(struct reader text)
{
    for (uint8_t byte; reader_u8(&text, &byte);) {
        if (!isalnum(byte) && (byte == '\0' || !strchr("-._~:/?#[]@!$&'()*+,;=%", byte)))
            return false;
    }
    return true;
}

/* Fails for a user name before the host, as in https://example.org@other.example/. */
static bool parse_origin(struct reader url, struct destination *out)
{
    const bool is_https = reader_skip(&url, "https://");
    if (!is_https && !reader_skip(&url, "http://"))
        return false;
    for (const char *end = "/?#"; *end; end++)
        url = reader_item(&url, *end);
    return host_parse_destination(url, is_https ? PORT_HTTPS : PORT_HTTP, out);
}

static bool is_loopback(const struct host *host)
{
    if (host->is_address)
        return address_class_of(&host->address, NULL) == ADDRESS_CLASS_LOOPBACK;
    return host_is_localhost(host);
}

/* Providers differ on the parameter's name, so any whose value is a loopback URL counts. */
static uint16_t find_callback_port(struct reader url)
{
    struct reader query = reader_item(&url, '#');
    reader_item(&query, '?');
    while (query.length > 0) {
        struct reader value = reader_item(&query, '&');
        reader_item(&value, '=');
        AUTO_BUFFER struct buffer decoded = {0};
        form_append_decoded(&decoded, value);
        struct destination callback;
        if (parse_origin(buffer_bytes(&decoded), &callback) && is_loopback(&callback.host))
            return callback.port;
    }
    return 0;
}

bool link_parse(struct reader text, struct link *out, struct error *error)
{
    if (!reader_starts_with(text, "http://") && !reader_starts_with(text, "https://"))
        return error_set(error, "only http and https links are opened");
    if (!has_only_url_characters(text))
        return error_set(error, "the link has a character that must be percent-encoded");
    if (!reader_to_string(text, out->url, sizeof out->url))
        return error_set(error, "a link has at most %d characters", LINK_MAX_LENGTH);
    if (!parse_origin(text, &out->destination))
        return error_set(error, "the link needs a valid host in ASCII, with no user name");
    out->callback_port =
        is_loopback(&out->destination.host) ? out->destination.port : find_callback_port(text);
    return true;
}

char *link_open_question(const struct link *link)
{
    const struct host *host = &link->destination.host;
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "sbx-net: open this link in your browser?\r\n\r\n%s\r\n\r\n", link->url);
    buffer_format(&text, "    All of it is sent to \033[1m%s\033[m, with your cookies.\r\n",
                  host->text);
    prompt_add_warnings(&text, host);
    if (is_loopback(host))
        buffer_format(&text, "    That is this machine, outside the sandbox.\r\n");
    return memory_format("%.*s\r\n  y  open it    n  do not    s  stop asking about links\r\n",
                         (int)text.length, text.memory);
}

char *link_publish_question(const struct link *link)
{
    return memory_format("sbx-net: publish port \033[1m%u\033[m for this run?\r\n\r\n"
                         "    The link leads to localhost:%u. Your browser reaches the sandbox\r\n"
                         "    there only if the port is published.\r\n\r\n"
                         "  y  publish it, and open the link    n  only open the link\r\n",
                         link->callback_port, link->callback_port);
}
