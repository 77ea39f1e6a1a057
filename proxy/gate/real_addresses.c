#include "proxy/gate/real_addresses.h"

struct search {
    const struct gate *gate;
    const struct host *name;
    const struct address *address;
    const struct own_addresses *own;
    struct decision best;
};

static void try_port(struct search *search, uint16_t port)
{
    if (decision_allows(search->best.reason))
        return;
    const struct gate *gate = search->gate;
    struct decision named =
        decision_for_destination(gate->policy, &(struct destination){*search->name, port}, NULL);
    if (named.reason == REASON_NOT_LISTED && gate->unlisted == UNLISTED_LEARN)
        named.reason = REASON_LEARN;
    if (decision_allows(named.reason))
        search->best =
            decision_for_resolved(gate->policy, &named, search->address, port, search->own);
}

static void try_ports_of_rule(const struct rule *rule, void *search)
{
    for (size_t i = 0; i < rule->port_count && !rule->deny; i++) {
        try_port(search, rule->ports[i].low);
        try_port(search, rule->ports[i].high);
    }
}

/* Trying the ends of each range of ports is enough here, as each connection is checked again. */
struct decision real_addresses_check(const struct gate *gate, const struct host *name,
                                     const struct address *address, const struct own_addresses *own)
{
    struct search search = {gate, name, address, own, {.reason = REASON_NOT_LISTED}};
    try_port(&search, PORT_HTTPS);
    try_port(&search, PORT_HTTP);
    policy_visit_name(gate->policy, name->text, try_ports_of_rule, &search);
    return search.best;
}

static bool has_rule(const struct gate *gate, const struct destination *destination)
{
    return decision_for_destination(gate->policy, destination, NULL).reason == REASON_RULE;
}

bool real_addresses_is_ambiguous(const struct gate *gate, const struct destination *destination)
{
    const struct real_ip *real_ip = real_ip_find(&gate->real_ips, &destination->host);
    return real_ip && (real_ip->count > 1 || has_rule(gate, destination));
}

static struct host name_at(const struct real_ip *real_ip, size_t index)
{
    struct host name = {0};
    host_parse(reader_of(real_ip->names[index]), &name, NULL);
    return name;
}

struct host real_addresses_choose(const struct gate *gate, const struct destination *destination,
                                  struct reader claimed)
{
    const struct real_ip *real_ip = real_ip_find(&gate->real_ips, &destination->host);
    if (!real_ip)
        return destination->host;
    struct host wanted;
    const bool has_claim = host_parse(claimed, &wanted, NULL);
    for (size_t i = 0; has_claim && i < real_ip->count; i++) {
        if (strcmp(real_ip->names[i], wanted.text) == 0)
            return wanted;
    }
    if (has_rule(gate, destination))
        return destination->host;
    for (size_t i = 0; i < real_ip->count; i++) {
        const struct destination candidate = {name_at(real_ip, i), destination->port};
        if (has_rule(gate, &candidate))
            return candidate.host;
    }
    return name_at(real_ip, 0);
}
