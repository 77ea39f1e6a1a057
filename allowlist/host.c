#include "allowlist/host.h"

#include "common/library.h"
#include "common/text.h"

#include <ctype.h>
#include <idn2.h>
#include <stdio.h>

enum { MAX_TYPED_LENGTH = 1024 };

#define IDN_FUNCTIONS(X) X(idn2_to_ascii_8z) X(idn2_strerror) X(idn2_free)

/*
 * Other software reads a name with a numeric last label as an address: 0x7f.1, 2130706433, 127.1.
 */
static bool is_numeric_label(const char *label)
{
    if (text_starts_with(label, "0x"))
        return label[2 + strspn(label + 2, "0123456789abcdef")] == '\0';
    return label[strspn(label, "0123456789")] == '\0';
}

static bool refuse_character(char c, struct error *error)
{
    char shown[TEXT_ESCAPED_SIZE(1)];
    text_escape(&c, 1, shown, sizeof shown);
    return error_set(error, "a host name cannot contain '%s'", shown);
}

static bool parse_name(struct reader text, struct host *out, struct error *error)
{
    if (text.length > 0 && text.data[text.length - 1] == '.')
        text.length--;
    if (text.length == 0)
        return error_set(error, "the host is missing");
    if (text.length > HOST_MAX_LENGTH)
        return error_set(error, "a host name has at most %d characters", HOST_MAX_LENGTH);
    if (text.data[0] == '-')
        return error_set(error, "a host name cannot start with '-'");

    *out = (struct host){0};
    size_t label_start = 0;
    for (size_t i = 0; i <= text.length; i++) {
        if (i < text.length && text.data[i] != '.') {
            const char c = text.data[i];
            const bool letter = (c | ' ') >= 'a' && (c | ' ') <= 'z';
            if (!letter && (c < '0' || c > '9') && c != '-' && c != '_')
                return refuse_character(c, error);
            out->text[i] = (char)(letter ? c | ' ' : c);
        } else if (i == label_start) {
            return error_set(error, "the host name has an empty label");
        } else if (i - label_start > HOST_MAX_LABEL) {
            return error_set(error, "a label has at most %d characters", HOST_MAX_LABEL);
        } else if (i < text.length) {
            out->text[i] = '.';
            label_start = i + 1;
        }
    }
    if (is_numeric_label(out->text + label_start))
        return error_set(error, "an IPv4 address is four numbers from 0 to 255, in decimal "
                                "and without leading zeros");
    return true;
}

/* Drops the brackets around an IPv6 address. Any other text is returned unchanged. */
static struct reader without_brackets(struct reader text)
{
    struct reader inner = text;
    if (!reader_skip(&inner, "["))
        return text;
    if (!reader_contains(inner, ':') || inner.data[inner.length - 1] != ']')
        return text;
    return (struct reader){inner.data, inner.length - 1};
}

bool host_parse(struct reader text, struct host *out, struct error *error)
{
    text = without_brackets(text);

    struct address address;
    if (address_parse(text, &address)) {
        *out = host_from_address(&address);
        return true;
    }
    if (reader_contains(text, ':'))
        return error_set(error, "not an IPv6 address, nor a host with one port list");
    return parse_name(text, out, error);
}

bool host_parse_typed(struct reader text, struct host *out, struct error *error)
{
    if (host_parse(text, out, error))
        return true;
    bool ascii = true;
    for (size_t i = 0; i < text.length; i++)
        ascii = ascii && isascii(text.data[i]);
    if (ascii)
        return false;
    char typed[MAX_TYPED_LENGTH];
    if (!reader_to_string(text, typed, sizeof typed))
        return false;

    struct {
        IDN_FUNCTIONS(LIBRARY_POINTER)
    } idn;
    if (!library_load("libidn2.so.0", (const char *[]){IDN_FUNCTIONS(LIBRARY_NAME) NULL}, &idn,
                      error))
        return false;
    char *encoded;
    const int result = idn.idn2_to_ascii_8z(typed, &encoded, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL);
    if (result == IDN2_ENCODING_ERROR)
        return error_set(error, "the name is not UTF-8; save the file as UTF-8");
    if (result != IDN2_OK)
        return error_set(error, "not a valid international name: %s", idn.idn2_strerror(result));
    const bool valid = host_parse(reader_of(encoded), out, error);
    idn.idn2_free(encoded);
    return valid;
}

struct host host_from_address(const struct address *address)
{
    struct host host = {.is_address = true, .address = *address};
    address_format(address, host.text);
    return host;
}

bool host_equal(const struct host *a, const struct host *b)
{
    return strcmp(a->text, b->text) == 0;
}

bool host_is_web_port(uint16_t port)
{
    return port == PORT_HTTP || port == PORT_HTTPS;
}

int host_compare_services(const struct destination *a, const struct destination *b)
{
    const int order = strcmp(a->host.text, b->host.text);
    if (order != 0)
        return order;
    return (a->port == PORT_HTTP ? PORT_HTTPS : a->port) -
           (b->port == PORT_HTTP ? PORT_HTTPS : b->port);
}

bool host_is_under(const char *name, const char *domain)
{
    const size_t extra = strlen(name) - strlen(domain);
    return text_ends_with(name, domain) && (extra == 0 || name[extra - 1] == '.');
}

bool host_is_localhost(const struct host *host)
{
    return host_is_under(host->text, "localhost");
}

bool host_split_port(struct reader text, struct reader *host, struct reader *port)
{
    struct reader rest = text;
    bool bracketed = false;
    if (reader_skip(&rest, "["))
        bracketed = reader_until(&rest, ']', NULL);
    const bool has_colon = reader_until(&rest, ':', NULL);
    const bool has_port = has_colon && (bracketed || !reader_contains(rest, ':'));
    *host = (struct reader){text.data, text.length - (has_port ? rest.length + 1 : 0)};
    *port = has_port ? rest : reader_of("");
    return has_port;
}

bool host_parse_port(struct reader text, uint16_t *out)
{
    uint64_t port;
    if (!text_to_number(text.data, text.length, UINT16_MAX, &port))
        return false;
    if (port == 0)
        return false;
    *out = (uint16_t)port;
    return true;
}

bool host_parse_destination(struct reader text, uint16_t default_port, struct destination *out)
{
    struct reader host;
    struct reader port;
    out->port = default_port;
    if (host_split_port(text, &host, &port)) {
        if (!host_parse_port(port, &out->port))
            return false;
    }
    if (out->port == 0)
        return false;
    return host_parse(host, &out->host, NULL);
}

void host_format_destination(const struct destination *destination, char out[DESTINATION_TEXT_SIZE])
{
    const struct host *host = &destination->host;
    if (destination->port == 0)
        text_copy(out, DESTINATION_TEXT_SIZE, host->text);
    else if (host->is_address && host->address.family == ADDRESS_V6)
        snprintf(out, DESTINATION_TEXT_SIZE, "[%s]:%u", host->text, destination->port);
    else
        snprintf(out, DESTINATION_TEXT_SIZE, "%s:%u", host->text, destination->port);
}
