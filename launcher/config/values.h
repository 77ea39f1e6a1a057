/* Parsers for the values of keys. */
#pragma once

#include "launcher/util/options.h"

#include <stdint.h>

/* These keys have no field. Whoever needs them goes through their lines. */
option_parser values_check_text;
option_parser values_check_allow;
option_parser values_check_deny;
option_parser values_check_port_pair;
option_parser values_check_hash;
option_parser values_check_secret;
option_parser values_check_secret_command;

/* These fill one. */
option_parser values_approval;
option_parser values_timeout;
option_parser values_port;
option_parser values_dns_range;
option_parser values_scope;
option_parser values_size;
option_parser values_variable;
option_parser values_count;
option_parser values_percent;
option_parser values_enforcement;
option_parser values_backend;
option_parser values_words; /* its field is the `words` of the line itself */

/* Reads [FIRST:]SECOND. One port stands for both. */
bool values_split_ports(const char *value, uint16_t *first, uint16_t *second, struct error *error);
