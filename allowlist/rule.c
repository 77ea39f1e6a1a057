#include "allowlist/rule.h"

#include "allowlist/address_class.h"
#include "allowlist/preset.h"
#include "allowlist/protocol_pattern.h"
#include "allowlist/request_pattern.h"
#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>

static const struct port_range ALL_PORTS = {1, UINT16_MAX};
static const struct port_range WEB_PORTS[] = {{PORT_HTTP, PORT_HTTP}, {PORT_HTTPS, PORT_HTTPS}};

/* Editors and web pages leave no-break spaces, zero-width spaces and byte order marks behind. */
static bool skip_blank(struct reader *line)
{
    if (reader_skip(line, " "))
        return true;
    if (reader_skip(line, "\t"))
        return true;
    if (reader_skip(line, "\xc2\xa0"))
        return true;
    if (reader_skip(line, "\xe2\x80\x8b"))
        return true;
    return reader_skip(line, "\xef\xbb\xbf");
}

/* Returns the next word, which is empty at a comment or the end of the line. */
static struct reader next_word(struct reader *line)
{
    while (skip_blank(line))
        continue;
    if (reader_skip(line, "#"))
        line->length = 0;
    struct reader word = {line->data, 0};
    /* Printable ASCII cannot start a blank, so this first loop needs no call to skip_blank. */
    while (word.length < line->length && line->data[word.length] > ' ' &&
           isascii(line->data[word.length]))
        word.length++;
    reader_take(line, word.length, NULL);
    while (!skip_blank(line)) {
        if (!reader_take(line, 1, NULL))
            break;
        word.length++;
    }
    return word;
}

static int compare_port_ranges(const void *a, const void *b)
{
    return ((const struct port_range *)a)->low - ((const struct port_range *)b)->low;
}

static void merge_ports(struct rule *rule)
{
    qsort(rule->ports, rule->port_count, sizeof *rule->ports, compare_port_ranges);
    uint8_t last = 0;
    for (uint8_t i = 1; i < rule->port_count; i++) {
        if (rule->ports[i].low > rule->ports[last].high + 1)
            rule->ports[++last] = rule->ports[i];
        else if (rule->ports[i].high > rule->ports[last].high)
            rule->ports[last].high = rule->ports[i].high;
    }
    rule->port_count = (uint8_t)(last + 1);
}

static bool parse_port_range(struct reader text, struct port_range *out)
{
    *out = ALL_PORTS;
    if (reader_is(text, "*"))
        return true;
    struct reader low = text;
    reader_until(&text, '-', &low);
    if (!host_parse_port(low, &out->low))
        return false;
    if (!host_parse_port(text, &out->high))
        return false;
    return out->low <= out->high;
}

static bool parse_ports(struct reader text, struct rule *rule, struct error *error)
{
    for (bool more = true; more;) {
        if (rule->port_count == RULE_MAX_PORT_RANGES)
            return error_set(error, "a rule lists at most %d ports or ranges; use a second rule",
                             RULE_MAX_PORT_RANGES);
        more = reader_contains(text, ',');
        if (!parse_port_range(reader_item(&text, ','), &rule->ports[rule->port_count++]))
            return error_set(error, "ports are numbers from 1 to 65535, written without spaces "
                                    "as :22, :8000-8100, :80,443 or :*");
    }
    merge_ports(rule);
    return true;
}

/* Drops a leading "scheme://". `port` gets the scheme's port, or 0 if there is no scheme. */
static bool take_scheme(struct reader *text, uint16_t *port, struct error *error)
{
    static const struct {
        const char *prefix;
        uint16_t port;
    } SCHEMES[] = {
        {"https://", PORT_HTTPS}, {"http://", PORT_HTTP}, {"wss://", PORT_HTTPS},
        {"ws://", PORT_HTTP},     {"ssh://", 22},         {"git://", 9418},
    };
    *port = 0;
    if (!reader_contains(*text, '/'))
        return true;
    for (size_t i = 0; i < COUNT_OF(SCHEMES); i++) {
        if (reader_skip(text, SCHEMES[i].prefix)) {
            *port = SCHEMES[i].port;
            return true;
        }
    }
    if (memmem(text->data, text->length, "://", 3))
        return error_set(error, "the port of this URL scheme is not known; write HOST:PORT");
    return true;
}

/*
 * Tells whether the text is an address or a range, such as "10.0.0.0/8" or "[2001:db8::]/32", and
 * not a name with a path. If so, `out` gets the text without brackets.
 */
static bool as_range_text(struct reader text, char out[RULE_MAX_LINE])
{
    struct reader inner = text;
    struct reader rest = reader_of("");
    if (reader_skip(&text, "[")) {
        if (!reader_until(&text, ']', &inner))
            return false;
        if (text.length > 0 && text.data[0] != '/')
            return false;
        rest = text;
    }
    struct address address;
    struct reader base = inner;
    if (!address_parse(reader_item(&base, '/'), &address))
        return false;
    return snprintf(out, RULE_MAX_LINE, "%.*s%.*s", (int)inner.length, inner.data, (int)rest.length,
                    rest.data) > 0;
}

static bool refuse_loopback(struct error *error)
{
    return error_set(error, "no rule opens this machine's loopback, and the sandbox's own "
                            "loopback needs none");
}

static bool parse_range(struct reader text, struct rule *rule, struct error *error)
{
    rule->kind = RULE_RANGE;
    if (!address_range_parse(text, &rule->range, error))
        return false;
    /* A range wider than loopback is valid: the address guard still refuses loopback addresses. */
    const unsigned loopback_prefix = rule->range.base.family == ADDRESS_V4 ? 8 : 127;
    if (!rule->deny && rule->range.prefix >= loopback_prefix &&
        address_class_of(&rule->range.base, NULL) == ADDRESS_CLASS_LOOPBACK)
        return refuse_loopback(error);
    return true;
}

static bool refuse_path(struct error *error)
{
    return error_set(error,
                     "a rule names a host; to allow only a path of it, write HOST path=/PATH");
}

static bool parse_hosts(struct reader text, struct rule *rule, struct error *error)
{
    char range[RULE_MAX_LINE];
    if (as_range_text(text, range))
        return parse_range(reader_of(range), rule, error);
    if (reader_is(text, "*")) {
        rule->kind = RULE_ANY;
        return true;
    }
    if (reader_skip(&text, "*."))
        rule->kind = RULE_SUBDOMAINS;
    else if (reader_skip(&text, "."))
        rule->kind = RULE_DOMAIN;
    else
        rule->kind = RULE_NAME;
    if (reader_contains(text, '/'))
        return refuse_path(error);
    if (reader_contains(text, '*'))
        return error_set(error, "'*' stands alone or as the first label, as in *.example.org");

    struct host host;
    if (!host_parse_typed(text, &host, error))
        return false;
    if (host.is_address)
        return error_set(error, "write an address in ASCII with nothing in front, or as a range "
                                "such as 10.1.0.0/16");
    if (!rule->deny && host_is_localhost(&host))
        return refuse_loopback(error);
    rule->name = memory_string(host.text);
    return true;
}

static bool parse_target(struct reader text, struct rule *rule, struct error *error)
{
    uint16_t scheme_port;
    if (!take_scheme(&text, &scheme_port, error))
        return false;
    if (text.length > 0 && text.data[text.length - 1] == '/' && scheme_port)
        text.length--;
    if (scheme_port && reader_contains(text, '/'))
        return refuse_path(error);

    struct reader hosts;
    struct reader ports;
    const bool has_ports = host_split_port(text, &hosts, &ports);
    if (!parse_hosts(hosts, rule, error))
        return false;
    if (has_ports)
        return parse_ports(ports, rule, error);
    if (scheme_port) {
        rule->ports[rule->port_count++] = (struct port_range){scheme_port, scheme_port};
    } else if (rule->deny) {
        rule->ports[rule->port_count++] = ALL_PORTS;
    } else {
        memcpy(rule->ports, WEB_PORTS, sizeof WEB_PORTS);
        rule->port_count = COUNT_OF(WEB_PORTS);
    }
    return true;
}

static bool parse_preset(struct reader name, struct rule *rule, struct error *error)
{
    const struct preset *preset = preset_find(name, error);
    if (!preset)
        return false;
    rule->kind = RULE_PRESET;
    rule->name = memory_string(preset->name);
    return true;
}

bool rule_is_option(struct reader word)
{
    return reader_is(word, "private") || reader_is(word, "raw") || reader_is(word, "inspect") ||
           reader_is(word, "read-only") || reader_starts_with(word, "methods=") ||
           reader_starts_with(word, "path=") || reader_starts_with(word, "push=") ||
           reader_starts_with(word, "mutations=") || reader_starts_with(word, "repos=");
}

static bool parse_pattern(struct reader text, char *(*parse)(struct reader, struct error *),
                          char **field, struct error *error)
{
    if (*field)
        return error_set(error, "a rule has each option at most once; use a second rule");
    *field = parse(text, error);
    return *field != NULL;
}

static bool parse_option(struct reader word, struct rule *rule, struct error *error)
{
    if (reader_skip(&word, "methods="))
        return parse_pattern(word, request_pattern_parse_methods, &rule->methods, error);
    if (reader_skip(&word, "path="))
        return parse_pattern(word, request_pattern_parse_path, &rule->path, error);
    if (reader_skip(&word, "repos="))
        return parse_pattern(word, protocol_pattern_parse_repos, &rule->repos, error);
    rule->read_only |= reader_is(word, "read-only") || reader_starts_with(word, "push=") ||
                       reader_starts_with(word, "mutations=");
    if (reader_skip(&word, "push="))
        return parse_pattern(word, protocol_pattern_parse_push, &rule->push, error);
    if (reader_skip(&word, "mutations="))
        return parse_pattern(word, protocol_pattern_parse_mutations, &rule->mutations, error);
    rule->private_ok |= reader_is(word, "private");
    rule->raw |= reader_is(word, "raw");
    rule->inspect |= reader_is(word, "inspect");
    if (rule_is_option(word))
        return true;
    return error_set(error,
                     "'%.*s' is not an option (private, raw, inspect, read-only, "
                     "methods=, path=, push=, mutations=, repos=); put each rule on its own line "
                     "and start a comment with #",
                     (int)word.length, word.data);
}

static bool check_options(const struct rule *rule, struct error *error)
{
    const bool has_other_option = rule->private_ok || rule->raw || rule->inspect || rule->methods ||
                                  rule->path || rule->push || rule->mutations || rule->repos;
    if (rule->kind == RULE_PRESET && has_other_option)
        return error_set(error, "a preset takes no options but read-only");
    if (rule->deny && (rule->private_ok || rule->raw || rule->read_only))
        return error_set(error, "a deny rule takes no options but methods=, path= and inspect");
    if (rule->private_ok && rule->kind == RULE_ANY)
        return error_set(error, "'*' covers public hosts only; name the private host or range");
    if (rule->raw && rule_inspects(rule))
        return error_set(error, "raw traffic cannot be inspected; choose one of the two");
    return true;
}

static bool parse_preset_or_target(struct reader word, struct rule *rule, struct error *error)
{
    if (reader_skip(&word, "@"))
        return parse_preset(word, rule, error);
    return parse_target(word, rule, error);
}

static bool format_whole(const struct rule *rule, char out[RULE_TEXT_SIZE]);

static bool parse_words(struct reader line, struct rule *rule, struct error *error)
{
    const size_t length = line.length;
    struct reader word = next_word(&line);
    if (word.length == 0)
        return true;
    if (length >= RULE_MAX_LINE)
        return error_set(error, "a line with a rule has at most %d bytes", RULE_MAX_LINE - 1);
    if (reader_contains(word, '\0'))
        return error_set(error, "the line contains a NUL byte");
    if (reader_skip(&word, "!")) {
        rule->deny = true;
        if (word.length == 0)
            word = next_word(&line);
    }
    if (!parse_preset_or_target(word, rule, error))
        return false;
    for (word = next_word(&line); word.length > 0; word = next_word(&line)) {
        if (!parse_option(word, rule, error))
            return false;
        if (!check_options(rule, error))
            return false;
    }
    if (rule->repos && !rule->mutations)
        return error_set(error, "repos= limits mutations=, which is missing");
    char text[RULE_TEXT_SIZE];
    if (rule->read_only && !format_whole(rule, text))
        return error_set(error, "the rule is too long; use a second rule");
    return true;
}

bool rule_parse(struct reader line, bool deny, struct rule *out, struct error *error)
{
    *out = (struct rule){.kind = RULE_BLANK, .deny = deny};
    if (parse_words(line, out, error))
        return true;
    const struct rule partial = rule_take(out);
    rule_free(&partial);
    return false;
}

bool rule_parse_destination(const char *text, struct destination *out, struct error *error)
{
    struct reader rest = reader_trimmed(reader_of(text));
    if (!take_scheme(&rest, &out->port, error))
        return false;
    if (out->port) {
        const size_t authority = strcspn(rest.data, "/?#");
        rest.length = authority < rest.length ? authority : rest.length;
        while (reader_until(&rest, '@', NULL))
            continue;
    }
    struct reader host;
    struct reader port;
    if (host_split_port(rest, &host, &port)) {
        if (!host_parse_port(port, &out->port))
            return error_set(error, "the port must be a number from 1 to 65535");
    }
    return host_parse_typed(host, &out->host, error);
}

static bool has_default_ports(const struct rule *rule)
{
    const struct port_range *ports = rule->deny ? &ALL_PORTS : WEB_PORTS;
    const size_t count = rule->deny ? 1 : COUNT_OF(WEB_PORTS);
    return rule->port_count == 0 ||
           (rule->port_count == count && memcmp(rule->ports, ports, count * sizeof *ports) == 0);
}

static char *format_range(const struct rule *rule, char *end)
{
    const struct address *base = &rule->range.base;
    const bool brackets = base->family == ADDRESS_V6 && !has_default_ports(rule);
    char text[ADDRESS_TEXT_SIZE];
    address_format(base, text);
    end += sprintf(end, brackets ? "[%s]" : "%s", text);
    if (rule->range.prefix < address_bits(base))
        end += sprintf(end, "/%u", rule->range.prefix);
    return end;
}

static char *format_ports(const struct rule *rule, char *end)
{
    for (size_t i = 0; i < rule->port_count; i++) {
        const struct port_range *ports = &rule->ports[i];
        *end++ = i == 0 ? ':' : ',';
        if (ports->low == ALL_PORTS.low && ports->high == ALL_PORTS.high)
            *end++ = '*';
        else if (ports->low == ports->high)
            end += sprintf(end, "%u", ports->low);
        else
            end += sprintf(end, "%u-%u", ports->low, ports->high);
    }
    return end;
}

_Static_assert(RULE_TEXT_SIZE > sizeof "!*. private inspect read-only methods= path=" +
                                    REQUEST_PATTERN_MAX_METHODS + REQUEST_PATTERN_MAX_PATH +
                                    HOST_MAX_LENGTH + RULE_MAX_PORT_RANGES * sizeof "65535-65535",
               "the longest rule with these options must fit");

static bool append_option(char out[RULE_TEXT_SIZE], const char *name, const char *value)
{
    const size_t used = strlen(out);
    if (!value)
        return true;
    return (size_t)snprintf(out + used, RULE_TEXT_SIZE - used, " %s=%s", name, value) <
           RULE_TEXT_SIZE - used;
}

/* Fails if the text is cut. */
static bool format_whole(const struct rule *rule, char out[RULE_TEXT_SIZE])
{
    static const char *const PREFIXES[] = {
        [RULE_BLANK] = "", [RULE_NAME] = "", [RULE_DOMAIN] = ".", [RULE_SUBDOMAINS] = "*.",
        [RULE_RANGE] = "", [RULE_ANY] = "*", [RULE_PRESET] = "@",
    };
    char *end = stpcpy(stpcpy(out, rule->deny ? "!" : ""), PREFIXES[rule->kind]);
    if (rule->name)
        end = stpcpy(end, rule->name);
    if (rule->kind == RULE_RANGE)
        end = format_range(rule, end);
    if (!has_default_ports(rule))
        end = format_ports(rule, end);
    end = stpcpy(end, rule->private_ok ? " private" : "");
    if (rule->raw)
        end = stpcpy(end, " raw");
    else if (rule->inspect)
        end = stpcpy(end, " inspect");
    if (rule->read_only && !rule->push)
        stpcpy(end, " read-only");
    append_option(out, "methods", rule->methods);
    append_option(out, "path", rule->path);
    if (!append_option(out, "push", rule->push))
        return false;
    if (!append_option(out, "mutations", rule->mutations))
        return false;
    return append_option(out, "repos", rule->repos);
}

void rule_format(const struct rule *rule, char out[RULE_TEXT_SIZE])
{
    format_whole(rule, out);
}

bool rule_equal(const struct rule *a, const struct rule *b)
{
    char first[RULE_TEXT_SIZE];
    char second[RULE_TEXT_SIZE];
    rule_format(a, first);
    rule_format(b, second);
    return strcmp(first, second) == 0;
}

const struct port_range *rule_find_port(const struct rule *rule, uint16_t port)
{
    for (size_t i = 0; i < rule->port_count; i++) {
        if (port >= rule->ports[i].low && port <= rule->ports[i].high)
            return &rule->ports[i];
    }
    return NULL;
}

static char *copy_unless_null(const char *text)
{
    if (!text)
        return NULL;
    return memory_string(text);
}

struct rule rule_copy(const struct rule *rule)
{
    struct rule copy = *rule;
    copy.name = copy_unless_null(rule->name);
    copy.methods = copy_unless_null(rule->methods);
    copy.path = copy_unless_null(rule->path);
    copy.push = copy_unless_null(rule->push);
    copy.mutations = copy_unless_null(rule->mutations);
    copy.repos = copy_unless_null(rule->repos);
    return copy;
}

struct rule rule_take(struct rule *rule)
{
    const struct rule taken = *rule;
    rule->name = rule->methods = rule->path = NULL;
    rule->push = rule->mutations = rule->repos = NULL;
    return taken;
}

void rule_free(const struct rule *rule)
{
    free(rule->name);
    free(rule->methods);
    free(rule->path);
    free(rule->push);
    free(rule->mutations);
    free(rule->repos);
}
