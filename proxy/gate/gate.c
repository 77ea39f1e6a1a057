#include "proxy/gate/gate.h"

#include "common/text.h"

void gate_set_policy(struct gate *gate, struct policy *policy)
{
    policy_free(gate->policy);
    gate->policy = policy;
    gate->generation++;
}

void gate_set_paused(struct gate *gate, bool paused)
{
    gate->paused = paused;
    if (!paused)
        wait_queue_wake_all(&gate->paused_waiters);
}

bool gate_wait_if_paused(struct gate *gate, struct waiter *waiter)
{
    if (gate->paused)
        wait_queue_join(waiter, &gate->paused_waiters);
    return gate->paused;
}

const struct lookup *gate_look_up(struct gate *gate, const struct host *name,
                                  const struct decision *decision, struct waiter *waiter)
{
    /* A full resolver sends no query, so the lookup must not be logged as allowed. */
    if (resolver_is_full(gate->resolver, name))
        return resolver_find(gate->resolver, name, waiter);
    const struct access_record record = {.via = VIA_DNS, .host = name->text, .decision = *decision};
    const bool needs_record =
        !resolver_knows(gate->resolver, name) || audit_failure(gate->access_log.audit);
    if (needs_record) {
        if (!access_log_allow(&gate->access_log, &record))
            return NULL;
    }
    return resolver_find(gate->resolver, name, waiter);
}

static struct dns_answer refuse_name(struct gate *gate, const char *name, struct decision decision)
{
    access_log_refuse(&gate->access_log,
                      &(struct access_record){.via = VIA_DNS, .host = name, .decision = decision});
    const bool temporary = decision.reason == REASON_LIMIT || decision.reason == REASON_LOG_FAILURE;
    return (struct dns_answer){.code = temporary ? DNS_SERVER_FAILURE : DNS_NO_SUCH_NAME};
}

/* A fake IP is always IPv4. The proxy reaches the real host by either family. */
static struct dns_answer answer_with(struct gate *gate, const struct host *name, uint16_t type,
                                     const struct lookup *lookup)
{
    if (!lookup)
        return refuse_name(gate, name->text, (struct decision){.reason = REASON_LOG_FAILURE});
    if (lookup->state == LOOKUP_OVER_LIMIT)
        return refuse_name(gate, name->text, (struct decision){.reason = REASON_LIMIT});
    if (lookup->state != LOOKUP_FOUND)
        return (struct dns_answer){.code = lookup->state == LOOKUP_FAILED ? DNS_SERVER_FAILURE
                                                                          : DNS_NO_SUCH_NAME};
    struct dns_answer answer = {.has_address = type == DNS_TYPE_A};
    if (!answer.has_address)
        return answer;
    if (!fake_ip_assign(&gate->fake_ips, name, &answer.address))
        return refuse_name(gate, name->text, (struct decision){.reason = REASON_LIMIT});
    return answer;
}

/* The user is asked on connecting, when the port is known. The name is not resolved until then. */
static struct dns_answer answer_unapproved(struct gate *gate, const struct host *name,
                                           uint16_t type)
{
    struct dns_answer answer = {.has_address = type == DNS_TYPE_A};
    if (!answer.has_address)
        return answer;
    if (!fake_ip_assign_unapproved(&gate->fake_ips, name, &answer.address))
        return refuse_name(gate, name->text, (struct decision){.reason = REASON_LIMIT});
    return answer;
}

struct dns_answer gate_refuse_query(struct gate *gate, const struct dns_query *query,
                                    enum reason reason)
{
    char name[HOST_MAX_LENGTH + 1];
    text_escape(query->name, query->name_length, name, sizeof name);
    return refuse_name(gate, name, (struct decision){.reason = reason});
}

bool gate_answer(struct gate *gate, const struct dns_query *query, struct waiter *waiter,
                 struct dns_answer *out)
{
    if (gate_wait_if_paused(gate, waiter))
        return false;
    *out = (struct dns_answer){.code = DNS_NO_ERROR};
    struct host name;
    const bool parsed = host_parse((struct reader){query->name, query->name_length}, &name, NULL);
    if (!parsed || name.is_address) {
        *out = gate_refuse_query(gate, query, REASON_INVALID_HOST);
        return true;
    }
    if (host_is_localhost(&name)) {
        out->has_address = query->type == DNS_TYPE_A;
        out->address = ADDRESS_LOOPBACKS[ADDRESS_V4];
        return true;
    }
    struct decision decision = decision_for_name(gate->policy, &name);
    const bool unlisted =
        decision.reason == REASON_NOT_LISTED && !text_ends_with(name.text, ".arpa");
    if (unlisted && gate->unlisted == UNLISTED_ASK) {
        *out = answer_unapproved(gate, &name, query->type);
        return true;
    }
    if (unlisted && gate->unlisted == UNLISTED_LEARN)
        decision.reason = REASON_LEARN;
    if (!decision_allows(decision.reason)) {
        *out = refuse_name(gate, name.text, decision);
        return true;
    }
    if (query->type != DNS_TYPE_A && query->type != DNS_TYPE_AAAA)
        return true;
    static const struct lookup LEFT_TO_UPSTREAM = {.state = LOOKUP_FOUND};
    const struct lookup *lookup = &LEFT_TO_UPSTREAM;
    if (!upstream_is_used(gate->route, &(struct destination){name, 0}))
        lookup = gate_look_up(gate, &name, &decision, waiter);
    if (lookup && lookup->state == LOOKUP_PENDING)
        return false;
    *out = answer_with(gate, &name, query->type, lookup);
    return true;
}
