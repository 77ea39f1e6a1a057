/* One allowlist rule and its grammar. */
#pragma once

#include "allowlist/host.h"

enum {
    RULE_MAX_LINE = 1024,
    RULE_MAX_PORT_RANGES = 16,
    RULE_TEXT_SIZE = RULE_MAX_LINE,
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
    uint8_t port_count;
    struct port_range ports[RULE_MAX_PORT_RANGES]; /* sorted; none overlap or touch */
    struct address_range range;
    char *name;    /* NULL unless the kind has a name. It owns this and the next two */
    char *methods; /* as GET,HEAD; NULL for all */
    char *path;    /* a pattern; NULL for all */

    /* Where it was written, once it is part of a policy. */
    const char *source;
    unsigned line;
};

#define AUTO_RULE __attribute__((cleanup(rule_free)))

/* Parses one line without its line ending. With `deny`, the line reads as if it began with '!'. */
bool rule_parse(struct reader line, bool deny, struct rule *out, struct error *error);

/* Tells whether a word is one of the options that may follow a rule. */
bool rule_is_option(struct reader word);

/* Parses HOST[:PORT] or a URL, as a person types it. Without either, the port is 0. */
bool rule_parse_destination(const char *text, struct destination *out, struct error *error);

/* Writes the one canonical spelling, which parses back to the same rule. */
void rule_format(const struct rule *rule, char out[RULE_TEXT_SIZE]);

/* Tells whether two rules have the same canonical spelling. */
bool rule_equal(const struct rule *a, const struct rule *b);

/* The rule's range that holds `port`, or NULL. */
const struct port_range *rule_find_port(const struct rule *rule, uint16_t port);

/* Tells whether it is about only some requests. */
static inline bool rule_restricts(const struct rule *rule)
{
    return rule->methods || rule->path;
}

/* Tells whether its hosts' requests have to be read. */
static inline bool rule_inspects(const struct rule *rule)
{
    return rule_restricts(rule) || (rule->inspect && !rule->deny);
}

/* Tells whether it refuses whole connections. */
static inline bool rule_blocks(const struct rule *rule)
{
    return rule->deny && !rule_restricts(rule);
}

struct rule rule_copy(const struct rule *rule);

/* Moves a rule, and leaves the original owning nothing. */
struct rule rule_take(struct rule *rule);

void rule_free(const struct rule *rule);
