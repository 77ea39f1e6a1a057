#include "launcher/config/values.h"

#include "allowlist/rule.h"
#include "common/text.h"
#include "launcher/config/secret_spec.h"
#include "launcher/config/settings.h"
#include "launcher/util/words.h"
#include "router/family.h"

#include <ctype.h>
#include <limits.h>

enum {
    MIN_DNS_PREFIX = 8,
    MAX_DNS_PREFIX = 30,
    MIN_SIZE = 4096,
    HASH_LENGTH = 64,
    MAX_COUNT = 4000000
};

bool values_check_text(const char *value, void *field, struct error *error)
{
    (void)field;
    if (!*value)
        return error_set(error, "the value is empty");
    return true;
}

static bool check_rule(const char *value, bool deny, struct error *error)
{
    AUTO_RULE struct rule rule;
    if (!rule_parse(reader_of(value), deny, &rule, error))
        return false;
    if (rule.kind == RULE_BLANK)
        return error_set(error, "there is no rule in it");
    return true;
}

bool values_check_allow(const char *value, void *field, struct error *error)
{
    (void)field;
    return check_rule(value, false, error);
}

bool values_check_only(const char *value, void *field, struct error *error)
{
    if (!values_check_allow(value, field, error))
        return false;
    AUTO_RULE struct rule rule;
    if (!rule_parse(reader_of(value), false, &rule, error))
        return false;
    if (rule.deny)
        return error_set(error, "that is a deny rule; use the key deny");
    return true;
}

bool values_check_deny(const char *value, void *field, struct error *error)
{
    (void)field;
    return check_rule(value, true, error);
}

static bool parse_port_range(struct reader text, struct port_range *out, struct error *error)
{
    struct reader low = text;
    reader_until(&text, '-', &low);
    const bool has_low = host_parse_port(low, &out->low);
    const bool has_high = host_parse_port(text, &out->high);
    if (!has_low || !has_high || out->low > out->high)
        return error_set(error,
                         "write one port from 1 to 65535 or a range such as 3000-3005, or two "
                         "with a colon between");
    return true;
}

bool values_split_ports(const char *value, struct port_pairs *out, struct error *error)
{
    struct reader rest = reader_of(value);
    struct reader start = rest;
    reader_until(&rest, ':', &start);
    struct port_range first;
    struct port_range second;
    if (!parse_port_range(start, &first, error))
        return false;
    if (!parse_port_range(rest, &second, error))
        return false;
    if (first.high - first.low != second.high - second.low)
        return error_set(error, "the two ranges must have the same length");
    *out = (struct port_pairs){first.low, second.low, (uint16_t)(first.high - first.low + 1)};
    if (out->count > MESSAGE_MAX_FORWARDS)
        return error_set(error, "a run forwards at most %d ports", MESSAGE_MAX_FORWARDS);
    return true;
}

bool values_check_port_pair(const char *value, void *field, struct error *error)
{
    (void)field;
    return values_split_ports(value, &(struct port_pairs){0}, error);
}

bool values_check_hash(const char *value, void *field, struct error *error)
{
    (void)field;
    if (strspn(value, "0123456789abcdefABCDEF") != HASH_LENGTH || value[HASH_LENGTH])
        return error_set(error, "write the 64 digits that sha256sum prints");
    return true;
}

/* Hosts that come from a variable are checked only if the secret applies. */
bool values_check_secret(const char *value, void *field, struct error *error)
{
    (void)field;
    if (strstr(value, "@${"))
        return true;
    return secret_spec_parse(value, NULL, error);
}

bool values_check_secret_command(const char *value, void *field, struct error *error)
{
    (void)field;
    return secret_spec_check_command(value, error);
}

bool values_words(const char *value, void *field, struct error *error)
{
    return words_split(value, field, error);
}

bool values_approval(const char *value, void *field, struct error *error)
{
    const bool ask = strcasecmp(value, "ask") == 0;
    *(enum approval *)field = ask ? APPROVAL_ASK : APPROVAL_DENY;
    if (!ask && strcasecmp(value, "deny") != 0)
        return error_set(error, "it must be ask or deny");
    return true;
}

bool values_timeout(const char *value, void *field, struct error *error)
{
    if (!options_duration(value, field, error))
        return false;
    if (*(int64_t *)field <= 0)
        return error_set(error, "it must be more than zero");
    return true;
}

bool values_port(const char *value, void *field, struct error *error)
{
    uint16_t *port = field;
    const bool is_port = host_parse_port(reader_of(value), port);
    if (!is_port || *port == FAMILY_DNS_PORT)
        return error_set(error, "a port is a number from 1 to 65535, and 53 is taken by DNS");
    return true;
}

bool values_dns_addresses(const char *value, void *field, struct error *error)
{
    const bool real = strcasecmp(value, "real") == 0;
    *(bool *)field = real;
    if (!real && strcasecmp(value, "fake") != 0)
        return error_set(error, "it must be fake or real");
    return true;
}

bool values_dns_range(const char *value, void *field, struct error *error)
{
    struct address_range *range = field;
    if (!address_range_parse(reader_of(value), range, error))
        return false;
    if (range->base.family != ADDRESS_V4 || range->prefix < MIN_DNS_PREFIX ||
        range->prefix > MAX_DNS_PREFIX)
        return error_set(error, "it must be an IPv4 range from /%d to /%d", MIN_DNS_PREFIX,
                         MAX_DNS_PREFIX);
    const struct address source = address_from_bytes(ADDRESS_V4, FAMILY_V4.source);
    const enum address_class class = address_class_of(&range->base, NULL);
    if (class == ADDRESS_CLASS_LOOPBACK || class == ADDRESS_CLASS_MULTICAST ||
        address_range_contains(range, &source))
        return error_set(
            error,
            "connections to this range cannot be redirected to the proxy; try 100.64.0.0/15");
    return true;
}

bool values_scope(const char *value, void *field, struct error *error)
{
    for (enum read_scope scope = READ_SCOPE_BROAD; scope <= READ_SCOPE_RESTRICTED; scope++) {
        if (strcasecmp(value, settings_scope_name(scope)) == 0) {
            *(enum read_scope *)field = scope;
            return true;
        }
    }
    return error_set(error, "it must be broad, toolchains or restricted");
}

bool values_trace(const char *value, void *field, struct error *error)
{
    unsigned *kinds = field;
    AUTO_FREE char *list = memory_string(value);
    for (char *rest = list; rest;) {
        const char *name = strsep(&rest, ",");
        name += strspn(name, " ");
        if (strcasecmp(name, "programs") == 0)
            *kinds |= TRACE_PROGRAMS;
        else if (strcasecmp(name, "files") == 0)
            *kinds |= TRACE_FILES;
        else if (strcasecmp(name, "off") == 0)
            *kinds = 0;
        else
            return error_set(error, "it must be programs, files, both with a comma, or off");
    }
    return true;
}

/* Consumes a leading K, M, G or T, and returns its power of two. Returns 0 if there is none. */
static size_t take_unit_shift(struct reader *unit)
{
    static const char *const UNITS[] = {"K", "M", "G", "T"};
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        if (reader_skip(unit, UNITS[i]))
            return 10 * (i + 1);
    }
    return 0;
}

/* Parses a size such as 512M, 1.5 GiB or 4096 into bytes. */
static bool parse_size(const char *value, uint64_t *out)
{
    const size_t digits = strspn(value, "0123456789");
    const size_t decimals = value[digits] == '.' ? strspn(value + digits + 1, "0123456789") : 0;
    struct reader unit = reader_trimmed(reader_of(value + digits + (decimals ? decimals + 1 : 0)));
    const size_t shift = take_unit_shift(&unit);
    if (unit.length > 0 && !reader_is(unit, "B") && !reader_is(unit, "iB"))
        return false;
    uint64_t number;
    if (!text_to_number(value, digits, (uint64_t)INT64_MAX >> shift, &number))
        return false;
    uint64_t fraction = 0;
    for (size_t i = decimals; i > 0; i--)
        fraction = (fraction + ((uint64_t)(value[digits + i] - '0') << shift)) / 10;
    *out = (number << shift) + fraction;
    return true;
}

bool values_size(const char *value, void *field, struct error *error)
{
    uint64_t size;
    const bool is_size = parse_size(value, &size);
    if (!is_size || size < MIN_SIZE)
        return error_set(error, "write a size of at least 4K, such as 512M or 2G");
    *(uint64_t *)field = size;
    return true;
}

static bool parse_age_or_size(const char *item, struct snapshot_keep *keep, struct error *error)
{
    const char *unit = item + strspn(item, "0123456789");
    if (!*unit || strcmp(unit, "m") == 0)
        return error_set(error, "'%s' could be an age or a size; write one such as 2h or 500M",
                         item);
    if (values_timeout(item, &keep->age_ms, NULL))
        return true;
    if (values_size(item, &keep->size, NULL))
        return true;
    return error_set(error, "write an age, a size or both, such as 30d,5G");
}

bool values_snapshot_keep(const char *value, void *field, struct error *error)
{
    AUTO_FREE char *items = memory_string(value);
    char *rest = NULL;
    const char *item = strtok_r(items, ", \t", &rest);
    if (!item)
        return error_set(error, "the value is empty");
    for (; item; item = strtok_r(NULL, ", \t", &rest)) {
        if (!parse_age_or_size(item, field, error))
            return false;
    }
    return true;
}

bool values_variable(const char *value, void *field, struct error *error)
{
    const char *end = value;
    while (isalnum((unsigned char)*end) || (*end && strchr("_.-", *end)))
        end++;
    if (end == value || (*end && *end != '=' && strcmp(end, "*") != 0))
        return error_set(error, "write NAME, 'PREFIX_*' or NAME=VALUE");
    return options_list(value, field, error);
}

bool values_count(const char *value, void *field, struct error *error)
{
    uint64_t number;
    const bool is_number = text_to_number(value, strlen(value), MAX_COUNT, &number);
    if (!is_number || number == 0)
        return error_set(error, "it must be a number from 1 to %d", MAX_COUNT);
    *(int *)field = (int)number;
    return true;
}

bool values_percent(const char *value, void *field, struct error *error)
{
    AUTO_FREE char *number = memory_format("%.*s", (int)strcspn(value, "%"), value);
    if (strcmp(value + strlen(number), "%") == 0) {
        if (values_count(number, field, NULL))
            return true;
    }
    return error_set(error, "write a share of one core, such as 50%% or 150%%");
}

bool values_enforcement(const char *value, void *field, struct error *error)
{
    for (enum enforcement mode = ENFORCEMENT_REQUIRE; mode <= ENFORCEMENT_OFF; mode++) {
        *(enum enforcement *)field = mode;
        if (strcasecmp(value, settings_enforcement_name(mode)) == 0)
            return true;
    }
    return error_set(error, "it must be require, warn or off");
}

bool values_backend(const char *value, void *field, struct error *error)
{
    static const char *const NAMES[] = {
        [BACKEND_NATIVE] = "native", [BACKEND_PODMAN] = "podman", [BACKEND_DOCKER] = "docker"};
    for (enum backend backend = 0; backend < COUNT_OF(NAMES); backend++) {
        if (strcasecmp(value, NAMES[backend]) != 0)
            continue;
        *(enum backend *)field = backend;
        return true;
    }
    return error_set(error, "it must be native, podman or docker");
}

bool values_check_entry_name(const char *text, void *field, struct error *error)
{
    if ((*text && strchr("/~$", *text)) || text_starts_with(text, "./") ||
        text_ends_with(text, "/"))
        return error_set(error,
                         "expected a name relative to the folder, such as logs or cache/*.db");
    return values_check_text(text, field, error);
}
