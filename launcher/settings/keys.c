#include "launcher/settings/keys.h"

#include "allowlist/rule.h"
#include "common/text.h"
#include "launcher/config/expand.h"
#include "launcher/inspection/binding.h"
#include "router/family.h"

#include <ctype.h>
#include <limits.h>

enum { MIN_DNS_PREFIX = 8, MAX_DNS_PREFIX = 30, MIN_TMP_SIZE = 4096, HASH_LENGTH = 64 };

/* These keys have no field. Whoever needs them goes through their lines. */
static bool check_text(const char *value, void *field, struct error *error)
{
    (void)field;
    return *value || error_set(error, "the value is empty");
}

static bool check_rule(const char *value, bool deny, struct error *error)
{
    AUTO_RULE struct rule rule;
    return rule_parse(reader_of(value), deny, &rule, error) &&
           (rule.kind != RULE_BLANK || error_set(error, "there is no rule in it"));
}

static bool check_allow(const char *value, void *field, struct error *error)
{
    (void)field;
    return check_rule(value, false, error);
}

static bool check_deny(const char *value, void *field, struct error *error)
{
    (void)field;
    return check_rule(value, true, error);
}

bool keys_parse_port_pair(const char *value, uint16_t *first, uint16_t *second, struct error *error)
{
    struct reader rest = reader_of(value);
    struct reader start = rest;
    reader_until(&rest, ':', &start);
    return (host_parse_port(start, first) && host_parse_port(rest, second)) ||
           error_set(error, "write one port from 1 to 65535, or two with a colon between");
}

static bool check_port_pair(const char *value, void *field, struct error *error)
{
    (void)field;
    uint16_t port;
    return keys_parse_port_pair(value, &port, &port, error);
}

static bool check_hash(const char *value, void *field, struct error *error)
{
    (void)field;
    return (strspn(value, "0123456789abcdefABCDEF") == HASH_LENGTH && !value[HASH_LENGTH]) ||
           error_set(error, "write the 64 digits that sha256sum prints");
}

/* Hosts that come from a variable are checked only if the secret applies. */
static bool check_secret(const char *value, void *field, struct error *error)
{
    (void)field;
    return strstr(value, "@${") || binding_parse(value, NULL, error);
}

static bool check_secret_command(const char *value, void *field, struct error *error)
{
    (void)field;
    return binding_check_command(value, error);
}

static bool parse_words(const char *value, void *field, struct error *error)
{
    return expand_words(value, field, error);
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
#define NETWORK "network"
#define FILES "filesystem"
#define PATHS (KEY_LIST | KEY_PATH)

const struct option_spec KEYS_SOURCES[] = {
    {"config", "FILE", check_text, 0, "use this file in place of your config.ini", NULL, KEY_PATH},
    {"workspace", "FOLDER", options_text, FIELD(workspace),
     "the folder to work in (default: this one)", FILES, KEY_PATH | KEY_FINDS_FILES},
    {"allowlist", "FILE", options_text, FIELD(allowlist), "use this file in place of your own list",
     NETWORK, KEY_PATH | KEY_FINDS_FILES},
    {0},
};

const struct option_spec KEYS_POLICY[] = {
    {"allow", "RULE", check_allow, 0, "allow a host, a range or an @preset", NETWORK, KEY_LIST},
    {"deny", "RULE", check_deny, 0, "refuse it, whatever else allows it", NETWORK, KEY_LIST},
    {"profile", "NAME", options_text, FIELD(profile),
     "an agent's hosts, keys and state, or none (default: by the command's name)", "run", 0},
    {"trust-sha256", "HASH", check_hash, 0, "use the project's .sbx-net.ini if it has this hash",
     "run", KEY_FINDS_FILES},
    {0},
};

const struct option_spec KEYS_APPROVAL[] = {
    {"approval", "ask|deny", parse_approval, FIELD(approval), "default: ask if stdin is a terminal",
     NETWORK, 0},
    {"approval-timeout", "TIME", parse_timeout, FIELD(approval_timeout_ms),
     "refuse after this long without an answer (default 60s)", NETWORK, 0},
    {"approval-command", "CMD", options_text, FIELD(approval_command),
     "ask `CMD HOST PORT` instead; exit 0 allows for this run", NETWORK,
     KEY_WORDS | KEY_ACTS_OUTSIDE},
    {"learn", NULL, options_flag, FIELD(learn),
     "allow every public host, and list the rules needed", NETWORK, 0},
    {0},
};

const struct option_spec KEYS_NETWORK[] = {
    {"host-port", "[PORT:]HOST_PORT", check_port_pair, 0,
     "make a port of the host's loopback appear inside", NETWORK, KEY_LIST},
    {"publish", "[HOST_PORT:]PORT", check_port_pair, 0,
     "make a port inside appear on the host's loopback", NETWORK, KEY_LIST},
    {"upstream-proxy", "URL", options_text, FIELD(upstream_proxy),
     "go through this proxy, or none (default: your proxy variables)", NETWORK, 0},
    {"http-port", "PORT", parse_port, FIELD(ports.http), "the HTTP proxy inside (default 9050)",
     NETWORK, 0},
    {"socks-port", "PORT", parse_port, FIELD(ports.socks), "the SOCKS5 proxy inside (default 9051)",
     NETWORK, 0},
    {"dns-range", "CIDR", parse_dns_range, FIELD(dns_range),
     "addresses that stand for names (default 198.18.0.0/15)", NETWORK, 0},
    {0},
};

const struct option_spec KEYS_SECRETS[] = {
    {"secret", "NAME@HOST[,HOST]", check_secret, 0,
     "give it a placeholder, and send the real value to these hosts", NETWORK, KEY_LIST},
    {"secret-command", "NAME=CMD", check_secret_command, 0,
     "take that value from a program, not the variable", NETWORK,
     KEY_LIST | KEY_WORDS | KEY_ACTS_OUTSIDE},
    {"upstream-ca", "FILE", check_text, 0, "also trust these authorities for inspected hosts",
     NETWORK, PATHS},
    {0},
};

const struct option_spec KEYS_FILES[] = {
    {"write", "PATH", check_text, 0, "let the command write here too", FILES, PATHS},
    {"read", "PATH", check_text, 0, "let it read a hidden or out-of-scope path", FILES, PATHS},
    {"readonly", "PATH", check_text, 0, "protect a path inside a writable one", FILES, PATHS},
    {"hide", "PATH", check_text, 0, "hide one more path", FILES, PATHS},
    {"read-scope", "SCOPE", parse_scope, FIELD(read_scope),
     "broad (default), or restricted to system folders", FILES, 0},
    {"cache", "PATH", check_text, 0, "put a lasting folder of this project's own there", FILES,
     PATHS},
    {"state", "PATH", check_text, 0, "the same, but the profile's own, for all projects", FILES,
     PATHS},
    {"copy", "FILE", check_text, 0, "copy this into the state whenever it is newer", FILES, PATHS},
    {"copy-once", "FILE", check_text, 0, "copy this into the state if it is not there", FILES,
     PATHS},
    {"socket", "PATH", check_text, 0, "let it connect to this Unix socket", FILES, PATHS},
    {"ssh-agent", NULL, options_flag, FIELD(ssh_agent),
     "let it use your ssh agent, ssh config and public keys", FILES, 0},
    {"gpg-agent", NULL, options_flag, FIELD(gpg_agent),
     "let it sign and decrypt through your gpg agent", FILES, KEY_ACTS_OUTSIDE},
    {"tmp-size", "SIZE", parse_size, FIELD(tmp_size),
     "cap the temporary folders (default: a quarter of RAM)", "limits", 0},
    {0},
};

const struct option_spec KEYS_RUN[] = {
    {"env", "NAME[=VALUE]", parse_variable, FIELD(env),
     "pass or set a variable; 'PREFIX_*' passes many", "environment", KEY_LIST},
    {"args", "WORDS", parse_words, FIELD(args), "put these before the command's own arguments",
     "run", KEY_LIST | KEY_WORDS},
    {"log", "FILE", options_text, FIELD(log), "append the audit log to this file", "run",
     KEY_PATH | KEY_ACTS_OUTSIDE},
    {"syslog", NULL, options_flag, FIELD(syslog), "also send its records to the system log", "run",
     0},
    {"quiet", NULL, options_flag, FIELD(quiet), "print no summary at exit", "run", 0},
    {"fail-on-deny", NULL, options_flag, FIELD(fail_on_deny),
     "exit with 123 if anything was refused", "run", 0},
    {"nested-userns", NULL, options_flag, FIELD(nested_userns),
     "let the command make user namespaces", "run", 0},
    {"max-landlock-abi", "N", parse_abi, FIELD(max_landlock_abi),
     "use Landlock as an older kernel would", "run", 0},
    {0},
};
