#include "launcher/config/strict_rules.h"

#include "allowlist/requests/match.h"
#include "launcher/config/profile.h"
#include "launcher/config/strict.h"

static bool is_from_built_in_profile(const struct rule *rule, const struct settings *settings)
{
    SETTINGS_EACH(line, settings, KEY_ALLOW) {
        if (profile_is_built_in(line) && strcmp(line->source, rule->source) == 0)
            return true;
    }
    return false;
}

/* A GET to an agent's API can list the account's files and conversations, so those go too. */
static bool has_listed_paths(const struct rule *rule, const struct settings *settings)
{
    SETTINGS_EACH(line, settings, KEY_STRICT_ALLOW) {
        AUTO_RULE struct rule listed = {0};
        if (!rule->name || strcmp(line->source, rule->source) != 0)
            continue;
        if (!rule_parse(reader_of(line->value), false, &listed, NULL))
            continue;
        if (listed.kind == rule->kind && strcmp(listed.name, rule->name) == 0)
            return true;
    }
    return false;
}

static bool add_narrowed(struct policy *policy, const struct rule *rule,
                         const struct settings *settings, struct error *error)
{
    if (!rule->deny && is_from_built_in_profile(rule, settings) && has_listed_paths(rule, settings))
        return true;
    struct rule copy = rule_copy(rule);
    const bool is_preset = rule_is_from_preset(rule);
    const bool is_unnamed = rule->kind == RULE_ANY || is_from_built_in_profile(rule, settings);
    if (rule->deny || (!is_preset && !is_unnamed))
        return policy_add(policy, &copy, rule->source, rule->line, error);
    copy.read_only = true;
    copy.raw = false;
    /* A preset or `*` that is limited already keeps its source, and so keeps limiting. */
    if (rule_restricts(rule) && (is_preset || rule->kind == RULE_ANY))
        return policy_add(policy, &copy, rule->source, rule->line, error);
    AUTO_FREE char *source = is_preset ? memory_format(STRICT_SOURCE "/%s", rule->source + 1)
                                       : memory_string(STRICT_SOURCE);
    return policy_add(policy, &copy, source, rule->line, error);
}

static void note_restriction(const struct rule *rule, void *context)
{
    *(bool *)context |= !rule->deny && rule_restricts(rule);
}

/* A rule for a domain is tried with the domain's own name. */
static bool allows_whole_host(const struct policy *policy, const struct rule *rule)
{
    struct destination destination = {.port = rule->ports[rule->port_count - 1].high};
    if (rule->kind == RULE_RANGE)
        destination.host = host_from_address(&rule->range.base);
    else if (!host_parse(reader_of(rule->name ? rule->name : ""), &destination.host, NULL))
        return false;
    bool is_restricted = false;
    match_visit(&(struct match_target){policy, &destination, NULL}, note_restriction,
                &is_restricted);
    return !is_restricted &&
           decision_for_destination(policy, &destination, NULL).reason == REASON_RULE;
}

/* `strict` only narrows, so a rule of its own counts only where all was allowed without it. */
static bool add_exception(struct policy *policy, const struct policy *plain,
                          const struct setting *line, struct error *error)
{
    AUTO_RULE struct rule rule = {0};
    if (!rule_parse(reader_of(line->value), false, &rule, error))
        return settings_refuse(line, error, error);
    const bool is_built_in = profile_is_built_in(line) || strcmp(line->source, STRICT_SOURCE) == 0;
    if (is_built_in && !allows_whole_host(plain, &rule))
        return true;
    if (is_built_in)
        return policy_add(policy, &rule, STRICT_SOURCE, line->line, error);
    const bool adds_to_strict = !rule.deny && rule_restricts(&rule);
    AUTO_FREE char *source =
        memory_format("%s%s", adds_to_strict ? STRICT_ALLOW_SOURCE : "", line->source);
    return policy_add(policy, &rule, source, line->line, error);
}

static bool add_all(struct policy *policy, const struct policy *plain,
                    const struct settings *settings, struct error *error)
{
    for (size_t i = 0; i < policy_count(plain); i++) {
        if (!add_narrowed(policy, policy_rule(plain, i), settings, error))
            return false;
    }
    SETTINGS_EACH(line, settings, KEY_STRICT_ALLOW) {
        if (!add_exception(policy, plain, line, error))
            return false;
    }
    return true;
}

struct policy *strict_rules_apply(const struct policy *plain, const struct settings *settings,
                                  struct error *error)
{
    struct policy *policy = policy_new();
    if (add_all(policy, plain, settings, error))
        return policy;
    policy_free(policy);
    return NULL;
}
