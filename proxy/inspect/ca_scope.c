#include "proxy/inspect/ca_scope.h"

static bool has_name(const struct scope *scope, const char *name)
{
    for (size_t i = 0; name && i < scope->domains.count; i++) {
        if (host_is_under(name, scope->domains.items[i]))
            return true;
    }
    return scope->any;
}

static void add(struct scope *scope, const struct rule *rule)
{
    if (has_name(scope, rule->name))
        return;
    if (rule->name && scope->domains.count < SCOPE_MAX_NAMES)
        memory_strings_add(&scope->domains, rule->name);
    else
        scope->any = true;
}

struct scope scope_of(const struct policy *policy, const struct secrets *secrets)
{
    struct scope scope = {0};
    for (size_t i = 0; policy_inspects(policy) && i < policy_count(policy); i++) {
        if (rule_inspects(policy_rule(policy, i)))
            add(&scope, policy_rule(policy, i));
    }
    for (size_t i = 0; i < secrets->count; i++) {
        for (size_t j = 0; j < policy_count(secrets->items[i].hosts); j++)
            add(&scope, policy_rule(secrets->items[i].hosts, j));
    }
    return scope;
}

bool scope_is_empty(const struct scope *scope)
{
    return !scope->any && scope->domains.count == 0;
}

bool scope_has_host(const struct scope *scope, const struct host *host)
{
    return has_name(scope, host->is_address ? NULL : host->text);
}

const struct rule *scope_find_stranger(const struct scope *scope, const struct policy *policy)
{
    for (size_t i = 0; policy_inspects(policy) && i < policy_count(policy); i++) {
        const struct rule *rule = policy_rule(policy, i);
        if (rule_inspects(rule) && !has_name(scope, rule->name))
            return rule;
    }
    return NULL;
}

void scope_free(struct scope *scope)
{
    memory_strings_free(&scope->domains);
}
