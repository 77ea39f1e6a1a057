/* One allowlist rule and its grammar. */
#pragma once

#include "allowlist/host.h"

#include <string.h>

enum {
    RULE_MAX_LINE = 1024,
    RULE_MAX_PORT_RANGES = 16,
    RULE_TEXT_SIZE = RULE_MAX_LINE, /* A rule whose canonical spelling is longer is invalid. */
};

enum rule_kind {
    RULE_BLANK,      /* an empty line or a comment */
    RULE_NAME,       /* example.org */
    RULE_DOMAIN,     /* .example.org */
    RULE_SUBDOMAINS, /* *.example.org */
    RULE_RANGE,      /* 10.1.0.0/16 */
    RULE_ANY,        /* * */
    RULE_PRESET,     /* @npm */
};

struct port_range {
    uint16_t low;
    uint16_t high;
};

struct rule {
    enum rule_kind kind;
    bool deny;
    bool private_ok;
    bool raw;
    bool inspect;
    bool read_only; /* also set by `push` and `mutations`, which add to it */
    uint8_t port_count;
    struct port_range ports[RULE_MAX_PORT_RANGES]; /* sorted; none overlap or are adjacent */
    struct address_range range;
    /* The rule owns these strings. */
    char *name;    /* NULL unless the kind has a name */
    char *methods; /* as GET,HEAD; NULL for all */
    char *path;    /* a pattern; NULL for all */

    char *push;      /* REPOSITORY:REFS, or NULL */
    char *mutations; /* a list of names, or NULL */
    char *repos;     /* the repositories that the mutations may touch; NULL for all */

    /* Where the rule was written. policy_add sets these fields. */
    const char *source;
    unsigned line;
};

#define AUTO_RULE __attribute__((cleanup(rule_free)))

/* Parses one line without its line ending. `deny` has the effect of a leading '!'. */
bool rule_parse(struct reader line, bool deny, struct rule *out, struct error *error);

/* Tells whether a word is one of the options that may follow a rule. */
bool rule_is_option(struct reader word);

/* Parses HOST[:PORT] or a URL, as a person types it. With no port or scheme, the port is 0. */
bool rule_parse_destination(const char *text, struct destination *out, struct error *error);

/* Writes the one canonical spelling, which parses back to the same rule. */
void rule_format(const struct rule *rule, char out[RULE_TEXT_SIZE]);

/* Tells whether two rules have the same canonical spelling. */
bool rule_equal(const struct rule *a, const struct rule *b);

/* Returns the rule's port range that holds `port`, or NULL. */
const struct port_range *rule_find_port(const struct rule *rule, uint16_t port);

/* Tells whether the rule applies to only some requests. */
static inline bool rule_restricts(const struct rule *rule)
{
    return rule->methods || rule->path || rule->read_only;
}

/* Tells whether requests to the rule's hosts have to be inspected. */
static inline bool rule_inspects(const struct rule *rule)
{
    return rule_restricts(rule) || (rule->inspect && !rule->deny);
}

static inline bool rule_is_from_preset(const struct rule *rule)
{
    return rule->source && *rule->source == '@';
}

/*
 * The source of a rule that `strict` made starts with the first, and that of the user's own
 * `strict-allow` with the second. As with a preset, a rule for the whole host lifts both.
 */
#define STRICT_SOURCE "@strict"
#define STRICT_ALLOW_SOURCE STRICT_SOURCE "-allow:"

static inline bool rule_source_starts(const struct rule *rule, const char *prefix)
{
    return rule->source && strncmp(rule->source, prefix, strlen(prefix)) == 0;
}

/* Tells whether the rule refuses whole connections. */
static inline bool rule_blocks(const struct rule *rule)
{
    return rule->deny && !rule_restricts(rule);
}

struct rule rule_copy(const struct rule *rule);

/* Moves a rule, and leaves the original owning nothing. */
struct rule rule_take(struct rule *rule);

void rule_free(const struct rule *rule);
