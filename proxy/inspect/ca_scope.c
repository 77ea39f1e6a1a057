#include "proxy/inspect/ca_scope.h"

static bool has_name(const struct ca_scope *scope, const char *name)
{
    for (size_t i = 0; name && i < scope->domains.count; i++) {
        if (host_is_under(name, scope->domains.items[i]))
            return true;
    }
    return scope->any;
}

/* `name` is NULL for an address or `*`, which a name constraint cannot express. */
static void add(const char *name, void *context)
{
    struct ca_scope *scope = context;
    if (has_name(scope, name))
        return;
    if (name && scope->domains.count < CA_SCOPE_MAX_NAMES)
        memory_strings_add(&scope->domains, name);
    else
        scope->any = true;
}

static void add_policy(struct ca_scope *scope, const struct policy *policy)
{
    for (size_t i = 0; policy_inspects(policy) && i < policy_count(policy); i++) {
        if (rule_inspects(policy_rule(policy, i)))
            add(policy_rule(policy, i)->name, scope);
    }
}

struct ca_scope ca_scope_of(const struct policy *policy, const struct secrets *secrets)
{
    struct ca_scope scope = {0};
    add_policy(&scope, policy);
    for (size_t i = 0; i < policy_bound_count(policy); i++)
        add_policy(&scope, policy_bound(policy, i));
    for (size_t i = 0; i < secrets->count; i++)
        host_set_each(secrets->items[i].hosts, add, &scope);
    return scope;
}

bool ca_scope_is_empty(const struct ca_scope *scope)
{
    return !scope->any && scope->domains.count == 0;
}

bool ca_scope_has_host(const struct ca_scope *scope, const struct host *host)
{
    return has_name(scope, host->is_address ? NULL : host->text);
}

const struct rule *ca_scope_find_uncovered(const struct ca_scope *scope,
                                           const struct policy *policy)
{
    for (size_t i = 0; policy_inspects(policy) && i < policy_count(policy); i++) {
        const struct rule *rule = policy_rule(policy, i);
        if (rule_inspects(rule) && !has_name(scope, rule->name))
            return rule;
    }
    return NULL;
}

void ca_scope_free(struct ca_scope *scope)
{
    memory_strings_free(&scope->domains);
}
