/* Parsers for the values of keys. */
#pragma once

#include "launcher/util/options.h"

#include <stdint.h>

/* These parsers only validate. Their keys have no field, so callers iterate over the lines. */
option_parser values_check_text;
option_parser values_check_entry_name;
option_parser values_check_allow;
option_parser values_check_deny;
option_parser values_check_only;
option_parser values_check_port_pair;
option_parser values_check_hash;
option_parser values_check_secret;
option_parser values_check_secret_command;

/* These parsers fill a field of `struct settings`. */
option_parser values_approval;
option_parser values_timeout;
option_parser values_port;
option_parser values_dns_addresses;
option_parser values_dns_range;
option_parser values_scope;
option_parser values_size;
option_parser values_snapshot_keep; /* leaves the age or the size as it is, if only one is given */
option_parser values_variable;
option_parser values_count;
option_parser values_percent;
option_parser values_enforcement;
option_parser values_backend;
option_parser values_trace; /* adds to the kinds that earlier lines have named */
option_parser values_words; /* fills the `words` of the line instead */

/* `count` pairs of ports, which start with these two and rise together. */
struct port_pairs {
    uint16_t first;
    uint16_t second;
    uint16_t count;
};

/* Parses [FIRST:]SECOND, where both are ports, or ranges of one length. One is used for both. */
bool values_split_ports(const char *value, struct port_pairs *out, struct error *error);
