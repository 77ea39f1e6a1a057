#include "proxy/gate/gate.h"

uint64_t gate_next_id(struct gate *gate)
{
    struct counters *shared = gate->access_log.shared;
    return shared ? ++shared->last_id : ++gate->last_id;
}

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

const struct lookup *gate_look_up(struct gate *gate, const struct resolver_key *key,
                                  const struct access_record *record, struct waiter *waiter)
{
    /* A full resolver sends no query, so the lookup must not be logged as allowed. */
    if (resolver_is_full(gate->resolver, key))
        return resolver_find(gate->resolver, key, waiter);
    const bool needs_record =
        !resolver_knows(gate->resolver, key) || audit_failure(gate->access_log.audit);
    if (needs_record) {
        if (!access_log_allow(&gate->access_log, record))
            return NULL;
    }
    return resolver_find(gate->resolver, key, waiter);
}
