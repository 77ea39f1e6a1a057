/*
 * The `_service._tcp.` prefixes of SRV queries. A prefix is text from the sandbox that reaches a
 * DNS server although no rule covers it, so its form and the number of different ones are limited.
 */
#pragma once

#include "allowlist/host.h"

enum {
    SERVICE_MAX_NAME = 15, /* as in RFC 6335 */
    SERVICE_PREFIX_SIZE = SERVICE_MAX_NAME + sizeof "_._tcp",
    SERVICE_MAX_PREFIXES = 16,
};

/* The prefixes that a run has used. */
struct service_prefixes {
    char items[SERVICE_MAX_PREFIXES][SERVICE_PREFIX_SIZE];
    size_t count;
};

/* Splits `_service._tcp.HOST` or `_service._udp.HOST`. Fails for a name of any other form. */
bool service_split(const struct host *name, char prefix[SERVICE_PREFIX_SIZE], struct host *host);

/* Counts a prefix as used. Fails if it is a new one, and the limit is reached. */
bool service_use(struct service_prefixes *used, const char *prefix);
