/* What every way in shares: the rules, the names, and the books. */
#pragma once

#include "proxy/dns/fake_ip.h"
#include "proxy/dns/local_addresses.h"
#include "proxy/dns/resolver.h"
#include "proxy/gate/access_log.h"
#include "proxy/gate/ask.h"
#include "proxy/gate/upstream.h"
#include "proxy/inspect/inspector.h"
#include "proxy/wire/dns.h"

struct gate {
    struct event_base *base;
    struct policy *policy;
    unsigned generation; /* of the policy */
    enum unlisted unlisted;
    struct ask_table asks;
    const struct upstream_route *route;
    const struct secrets *secrets;
    const struct ca_scope *scope;
    struct inspector *inspector; /* NULL if the scope is empty */
    struct fake_ips fake_ips;
    struct resolver *resolver;
    struct local_addresses local_addresses;
    struct access_log access_log;
    uint64_t last_id;
    bool paused;
    struct wait_queue paused_waiters;
};

/* Takes over a new policy. */
void gate_set_policy(struct gate *gate, struct policy *policy);

/* While paused, nothing new is judged. */
void gate_set_paused(struct gate *gate, bool paused);

/* Returns true if the gate is paused, and then has `waiter` woken when that ends. */
bool gate_wait_if_paused(struct gate *gate, struct waiter *waiter);

/*
 * Looks up a name that `decision` allows. This is the only road upstream for a name, and its first
 * trip is logged beforehand. Returns NULL if that record cannot be written.
 */
const struct lookup *gate_look_up(struct gate *gate, const struct host *name,
                                  const struct decision *decision, struct waiter *waiter);

/* Logs the refusal of a DNS query, and returns the answer to send. */
struct dns_answer gate_refuse_query(struct gate *gate, const struct dns_query *query,
                                    enum reason reason);

/* Answers a DNS query, or returns false and has `waiter` woken to ask again. */
bool gate_answer(struct gate *gate, const struct dns_query *query, struct waiter *waiter,
                 struct dns_answer *out);
