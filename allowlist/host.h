/* A host, validated once. Policy, resolver and log all use this same value. */
#pragma once

#include "allowlist/address.h"

enum {
    HOST_MAX_LENGTH = 253,
    HOST_MAX_LABEL = 63,
    DESTINATION_TEXT_SIZE = HOST_MAX_LENGTH + sizeof "[]:65535",
    PORT_HTTP = 80,
    PORT_HTTPS = 443,
};

struct host {
    bool is_address;
    struct address address;
    char text[HOST_MAX_LENGTH + 1]; /* lower case, no final dot, no brackets */
};

struct destination {
    struct host host;
    uint16_t port;
};

/* Accepts an ASCII name or an address, as a client sends it. `error` may be NULL. */
bool host_parse(struct reader text, struct host *out, struct error *error);

/* Like host_parse, but also accepts a Unicode name, as a person types it. */
bool host_parse_typed(struct reader text, struct host *out, struct error *error);

struct host host_from_address(const struct address *address);
bool host_equal(const struct host *a, const struct host *b);

bool host_is_web_port(uint16_t port);

/* Orders destinations. Ports 80 and 443 of a host count as one service, as in a plain rule. */
int host_compare_services(const struct destination *a, const struct destination *b);

/* Tells whether a name is `domain` or one of its subdomains. */
bool host_is_under(const char *name, const char *domain);

/* Tells whether the host is `localhost` or one of its subdomains. */
bool host_is_localhost(const struct host *host);

/* Splits HOST[:PORT]. Returns whether there was a port; a bare IPv6 address has none. */
bool host_split_port(struct reader text, struct reader *host, struct reader *port);

/* Accepts a number from 1 to 65535. */
bool host_parse_port(struct reader text, uint16_t *out);

/* Accepts HOST[:PORT] as a client sends it. With a `default_port` of 0 the port is required. */
bool host_parse_destination(struct reader text, uint16_t default_port, struct destination *out);

/* Writes HOST:PORT, with brackets around IPv6, or the host alone if the port is 0. */
void host_format_destination(const struct destination *destination,
                             char out[DESTINATION_TEXT_SIZE]);
