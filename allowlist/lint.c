#include "allowlist/lint.h"

#include "allowlist/request_pattern.h"
#include "common/memory.h"

/* Ranges at least this wide are called very broad. */
enum { BROAD_V4_PREFIX = 8, BROAD_V6_PREFIX = 16 };

/* Anyone can get a name under these domains. The list holds only the best known ones. */
static const char *const SHARED_DOMAINS[] = {
    "amazonaws.com",  "s3.amazonaws.com",
    "appspot.com",    "azurewebsites.net",
    "cloudfront.net", "co.jp",
    "co.uk",          "com.au",
    "com.br",         "com.cn",
    "fly.dev",        "github.io",
    "gitlab.io",      "googleapis.com",
    "herokuapp.com",  "netlify.app",
    "ngrok.app",      "ngrok-free.app",
    "ngrok.io",       "nip.io",
    "pages.dev",      "run.app",
    "vercel.app",     "trycloudflare.com",
    "windows.net",    "workers.dev",
};

struct search {
    const struct rule *rule;
    const struct rule *overriding;
};

static bool covers_ports(const struct rule *other, const struct rule *rule)
{
    for (size_t i = 0; i < rule->port_count; i++) {
        const struct port_range *ports = rule_find_port(other, rule->ports[i].low);
        if (!ports || ports->high < rule->ports[i].high)
            return false;
    }
    return true;
}

/* `other` is known to match one of the rule's hosts. */
static bool covers_hosts(const struct rule *other, const struct rule *rule)
{
    if (other->kind == RULE_RANGE)
        return other->range.prefix <= rule->range.prefix;
    return other->kind != RULE_NAME || rule->kind == RULE_NAME;
}

static bool is_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/*
 * An allow rule with `methods=` or `path=` narrows the other allow rules, so only a rule with the
 * same restrictions makes it redundant.
 */
static bool covers_requests(const struct rule *other, const struct rule *rule)
{
    const bool same_requests =
        is_same_text(other->methods, rule->methods) && is_same_text(other->path, rule->path) &&
        other->read_only == rule->read_only && is_same_text(other->push, rule->push) &&
        is_same_text(other->mutations, rule->mutations) && is_same_text(other->repos, rule->repos);
    if (other->deny)
        return rule_blocks(other) || (rule->deny && same_requests);
    if (rule_is_from_preset(other) && rule_restricts(other) && !rule_restricts(rule))
        return false; /* The plain rule lifts the preset's restriction. */
    return !rule_inspects(rule) || (same_requests && rule_inspects(other));
}

static void check_overriding(const struct rule *other, void *context)
{
    struct search *search = context;
    const struct rule *rule = search->rule;
    if (search->overriding || other == rule || !covers_hosts(other, rule) ||
        !covers_ports(other, rule) || !covers_requests(other, rule))
        return;
    const bool denies = other->deny && !rule->deny;
    const bool includes = other->deny == rule->deny && other->private_ok >= rule->private_ok &&
                          other->raw >= rule->raw &&
                          (other->kind != RULE_ANY || !rule->range.prefix);
    /* Of two equal rules the later one gets the warning, unless the later one is from a preset. */
    if (denies ||
        (includes && (other < rule || other->source[0] == '@' || !rule_equal(other, rule))))
        search->overriding = other;
}

/* Returns another rule that leaves `rule` without effect, or NULL. */
static const struct rule *find_overriding_rule(const struct policy *policy, const struct rule *rule)
{
    struct search search = {.rule = rule};
    if (rule->name) {
        /* No rule has the label `*`, so a rule that matches "*.DOMAIN" matches every subdomain. */
        AUTO_FREE char *name =
            memory_format("%s%s", rule->kind == RULE_SUBDOMAINS ? "*." : "", rule->name);
        policy_visit_name(policy, name, check_overriding, &search);
        return search.overriding;
    }
    if (rule->kind == RULE_RANGE)
        policy_visit_address(policy, &rule->range.base, check_overriding, &search);
    policy_visit_any(policy, check_overriding, &search);
    return search.overriding;
}

static const char *why_too_broad(const struct rule *rule)
{
    if (rule->kind == RULE_ANY)
        return "it allows every public host";
    if (rule->kind == RULE_RANGE) {
        const bool v4 = rule->range.base.family == ADDRESS_V4;
        return rule->range.prefix <= (v4 ? BROAD_V4_PREFIX : BROAD_V6_PREFIX)
                   ? "it allows millions of addresses"
                   : NULL;
    }
    if (rule->kind == RULE_NAME)
        return NULL;
    if (!strchr(rule->name, '.'))
        return "it allows a whole top-level domain";
    for (size_t i = 0; i < COUNT_OF(SHARED_DOMAINS); i++) {
        if (strcmp(rule->name, SHARED_DOMAINS[i]) == 0)
            return "anyone can get a name or an account there";
    }
    return NULL;
}

/* In a deny rule, a mistyped method would let the intended method through. */
static struct reader find_unusual_method(const struct rule *rule)
{
    static const char USUAL[] = "DELETE,GET,HEAD,OPTIONS,PATCH,POST,PUT,QUERY,TRACE,COPY,LOCK,"
                                "MKCOL,MOVE,PROPFIND,PROPPATCH,REPORT,UNLOCK";
    for (struct reader rest = reader_of(rule->methods ? rule->methods : ""); rest.length > 0;) {
        const struct reader method = reader_item(&rest, ',');
        if (!request_pattern_has_method(USUAL, method, REQUEST_PATTERN_TO_ALLOW))
            return method;
    }
    return reader_of("");
}

bool lint_rule(const struct policy *policy, const struct rule *rule, struct error *warning)
{
    char text[RULE_TEXT_SIZE];
    rule_format(rule, text);
    const struct rule *overriding = find_overriding_rule(policy, rule);
    if (overriding) {
        char other[RULE_TEXT_SIZE];
        rule_format(overriding, other);
        error_format(warning, "'%s' has no effect: '%s' (%s:%u) %s", text, other,
                     overriding->source, overriding->line,
                     overriding->deny == rule->deny ? "covers it" : "denies all of it");
        return true;
    }
    const struct reader unusual = find_unusual_method(rule);
    if (unusual.length > 0) {
        error_format(warning, "'%s': is %.*s a typing error? It is no common method", text,
                     (int)unusual.length, unusual.data);
        return true;
    }
    const char *breadth = rule->deny ? NULL : why_too_broad(rule);
    if (breadth)
        error_format(warning, "'%s' is very broad: %s", text, breadth);
    return breadth != NULL;
}
