#include "launcher/settings/settings.h"

#include "allowlist/guard.h"
#include "allowlist/host.h"
#include "common/text.h"
#include "router/family.h"

#include <ctype.h>
#include <limits.h>

enum { MIN_DNS_PREFIX = 8, MAX_DNS_PREFIX = 30, MIN_TMP_SIZE = 4096 };

struct settings settings_defaults(void)
{
    return (struct settings){
        .approval_timeout_ms = 60000,
        .ports = {.http = 9050, .socks = 9051},
        .dns_range = {{ADDRESS_V4, {198, 18}}, 15},
        .workspace = ".",
        .max_landlock_abi = INT_MAX,
    };
}

const char *settings_scope_name(enum read_scope scope)
{
    return scope == READ_SCOPE_BROAD ? "broad" : "restricted";
}

enum unlisted settings_unlisted(const struct settings *settings)
{
    if (settings->learn)
        return UNLISTED_LEARN;
    if (settings->approval == APPROVAL_AUTOMATIC)
        return settings->approval_command || isatty(STDIN_FILENO) ? UNLISTED_ASK : UNLISTED_DENY;
    return settings->approval == APPROVAL_ASK ? UNLISTED_ASK : UNLISTED_DENY;
}

const char *settings_unlisted_name(enum unlisted unlisted)
{
    return unlisted == UNLISTED_ASK ? "ask" : unlisted == UNLISTED_DENY ? "deny" : "learn";
}

static bool parse_approval(const char *value, void *field, struct error *error)
{
    const bool ask = strcasecmp(value, "ask") == 0;
    *(enum approval *)field = ask ? APPROVAL_ASK : APPROVAL_DENY;
    return ask || strcasecmp(value, "deny") == 0 || error_set(error, "it must be ask or deny");
}

static bool parse_timeout(const char *value, void *field, struct error *error)
{
    return options_duration(value, field, error) &&
           (*(int64_t *)field > 0 || error_set(error, "it must be more than zero"));
}

static bool parse_port(const char *value, void *field, struct error *error)
{
    uint16_t *port = field;
    if (!host_parse_port(reader_of(value), port) || *port == FAMILY_DNS_PORT)
        return error_set(error, "a port is a number from 1 to 65535, and 53 is taken by DNS");
    return true;
}

static bool parse_dns_range(const char *value, void *field, struct error *error)
{
    struct address_range *range = field;
    if (!address_range_parse(reader_of(value), range, error))
        return false;
    if (range->base.family != ADDRESS_V4 || range->prefix < MIN_DNS_PREFIX ||
        range->prefix > MAX_DNS_PREFIX)
        return error_set(error, "it must be an IPv4 range from /%d to /%d", MIN_DNS_PREFIX,
                         MAX_DNS_PREFIX);
    const struct address source = address_from_bytes(ADDRESS_V4, FAMILY_V4.source);
    const enum guard_class class = guard_classify(&range->base, NULL);
    if (class == GUARD_LOOPBACK || class == GUARD_MULTICAST ||
        address_range_contains(range, &source))
        return error_set(error, "connections to this range cannot be captured; try 100.64.0.0/15");
    return true;
}

static bool parse_scope(const char *value, void *field, struct error *error)
{
    for (enum read_scope scope = READ_SCOPE_BROAD; scope <= READ_SCOPE_RESTRICTED; scope++) {
        if (strcasecmp(value, settings_scope_name(scope)) == 0) {
            *(enum read_scope *)field = scope;
            return true;
        }
    }
    return error_set(error, "it must be broad or restricted");
}

static bool parse_size(const char *value, void *field, struct error *error)
{
    static const char *const UNITS[] = {"K", "M", "G", "T"};
    const size_t digits = strspn(value, "0123456789");
    struct reader unit = reader_of(value + digits);
    size_t shift = 0;
    for (size_t i = 0; i < COUNT_OF(UNITS) && shift == 0; i++)
        shift = reader_skip(&unit, UNITS[i]) ? 10 * (i + 1) : 0;
    uint64_t number;
    if ((unit.length > 0 && !reader_is(unit, "B") && !reader_is(unit, "iB")) ||
        !text_to_number(value, digits, (uint64_t)INT64_MAX >> shift, &number) ||
        number << shift < MIN_TMP_SIZE)
        return error_set(error, "write a size of at least 4K, such as 512M or 2G");
    *(uint64_t *)field = number << shift;
    return true;
}

static bool parse_abi(const char *value, void *field, struct error *error)
{
    uint64_t number;
    if (!text_to_number(value, strlen(value), INT_MAX, &number) || number == 0)
        return error_set(error, "it must be a number from 1 up");
    *(int *)field = (int)number;
    return true;
}

static bool parse_variable(const char *value, void *field, struct error *error)
{
    const char *end = value;
    while (isalnum((unsigned char)*end) || (*end && strchr("_.-", *end)))
        end++;
    if (end == value || (*end && *end != '=' && strcmp(end, "*") != 0))
        return error_set(error, "write NAME, 'PREFIX_*' or NAME=VALUE");
    return options_list(value, field, error);
}

#define FIELD(name) offsetof(struct settings, name)

const struct option_spec SETTINGS_POLICY[] = {
    {"allow", "RULE", options_list, FIELD(allow), "allow a host, a range or an @preset"},
    {"deny", "RULE", options_list, FIELD(deny), "refuse it, whatever else allows it"},
    {0},
};

const struct option_spec SETTINGS_LISTS[] = {
    {"allowlist", "FILE", options_text, FIELD(allowlist),
     "use this file in place of your own list"},
    {"workspace", "FOLDER", options_text, FIELD(workspace),
     "the folder to work in (default: this one)"},
    {0},
};

const struct option_spec SETTINGS_APPROVAL[] = {
    {"approval", "ask|deny", parse_approval, FIELD(approval),
     "default: ask if stdin is a terminal"},
    {"approval-timeout", "TIME", parse_timeout, FIELD(approval_timeout_ms),
     "refuse after this long without an answer (default 60s)"},
    {"approval-command", "CMD", options_text, FIELD(approval_command),
     "ask `CMD HOST PORT` instead; exit 0 allows for this run"},
    {"learn", NULL, options_flag, FIELD(learn),
     "allow every public host, and list the rules needed"},
    {0},
};

const struct option_spec SETTINGS_NETWORK[] = {
    {"http-port", "PORT", parse_port, FIELD(ports.http), "the HTTP proxy inside (default 9050)"},
    {"socks-port", "PORT", parse_port, FIELD(ports.socks),
     "the SOCKS5 proxy inside (default 9051)"},
    {"dns-range", "CIDR", parse_dns_range, FIELD(dns_range),
     "addresses that stand for names (default 198.18.0.0/15)"},
    {0},
};

const struct option_spec SETTINGS_FILES[] = {
    {"write", "PATH", options_list, FIELD(write), "let the command write here too"},
    {"read", "PATH", options_list, FIELD(read), "let it read a hidden or out-of-scope path"},
    {"readonly", "PATH", options_list, FIELD(readonly), "protect a path inside a writable one"},
    {"hide", "PATH", options_list, FIELD(hide), "hide one more path"},
    {"read-scope", "SCOPE", parse_scope, FIELD(read_scope),
     "broad (default), or restricted to system folders"},
    {"tmp-size", "SIZE", parse_size, FIELD(tmp_size),
     "cap the temporary folders (default: a quarter of RAM)"},
    {0},
};

const struct option_spec SETTINGS_RUN[] = {
    {"env", "NAME[=VALUE]", parse_variable, FIELD(env),
     "pass or set a variable; 'PREFIX_*' passes many"},
    {"log", "FILE", options_text, FIELD(log), "append the audit log to this file"},
    {"syslog", NULL, options_flag, FIELD(syslog), "also send its records to the system log"},
    {"quiet", NULL, options_flag, FIELD(quiet), "print no summary at exit"},
    {"fail-on-deny", NULL, options_flag, FIELD(fail_on_deny),
     "exit with 123 if anything was refused"},
    {"nested-userns", NULL, options_flag, FIELD(nested_userns),
     "let the command make user namespaces"},
    {"max-landlock-abi", "N", parse_abi, FIELD(max_landlock_abi),
     "use Landlock as an older kernel would"},
    {0},
};

void settings_free(struct settings *settings)
{
    struct strings *const lists[] = {&settings->allow, &settings->deny,     &settings->write,
                                     &settings->read,  &settings->readonly, &settings->hide,
                                     &settings->env};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        memory_strings_free(lists[i]);
}
