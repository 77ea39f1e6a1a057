/* The entries are kept as deny rules, which cover every port by default and may name loopback. */
#include "allowlist/host_set.h"

#include "allowlist/policy.h"
#include "common/memory.h"

struct host_set {
    struct policy *rules;
};

struct search {
    uint16_t port;
    bool found;
};

struct host_set *host_set_new(void)
{
    struct host_set *set = memory_zeroed(sizeof *set);
    set->rules = policy_new();
    return set;
}

bool host_set_add(struct host_set *set, struct reader text, struct error *error)
{
    struct rule rule;
    if (!rule_parse(text, true, &rule, error))
        return false;
    return policy_add(set->rules, &rule, "", 0, error);
}

static void check_port(const struct rule *rule, void *context)
{
    struct search *search = context;
    search->found |= search->port == 0 || rule_find_port(rule, search->port);
}

bool host_set_contains(const struct host_set *set, const struct destination *destination)
{
    struct search search = {.port = destination->port};
    const struct host *host = &destination->host;
    if (host->is_address) {
        policy_visit_address(set->rules, &host->address, check_port, &search);
        policy_visit_any(set->rules, check_port, &search);
    } else {
        policy_visit_name(set->rules, host->text, check_port, &search);
    }
    return search.found;
}

void host_set_each(const struct host_set *set, host_set_visitor *visit, void *context)
{
    for (size_t i = 0; i < policy_count(set->rules); i++)
        visit(policy_rule(set->rules, i)->name, context);
}

void host_set_free(struct host_set *set)
{
    if (set)
        policy_free(set->rules);
    free(set);
}
