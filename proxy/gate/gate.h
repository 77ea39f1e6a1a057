/*
 * State shared by all connections: policy, DNS and access log. Every connection, DNS query and
 * request is decided in this folder, and is logged before anything leaves the machine.
 *
 *   gate            the shared state
 *   dns_answer      answers DNS queries
 *   real_addresses  tells which name a real address stands for
 *   egress          checks one destination and connects to it
 *   request         checks one HTTP request on an open egress
 *   node_ids        remembers the repositories of GraphQL ids
 *   ask             asks the supervisor about unlisted destinations
 *   loopback        finds the sandbox's own loopback, for clients of the proxy ports
 *   happy_eyeballs  connects to the first address that answers
 *   upstream        the settings of the upstream proxy
 *   client_programs tells which program made a connection
 *   access_log      writes audit records and counts denials
 *   counters        what the workers of a gateway count together
 *   error_page      the HTTP response for a refusal or a failure
 */
#pragma once

#include "proxy/dns/fake_ip.h"
#include "proxy/dns/local_addresses.h"
#include "proxy/dns/real_ip.h"
#include "proxy/dns/resolver.h"
#include "proxy/dns/service.h"
#include "proxy/gate/access_log.h"
#include "proxy/gate/ask.h"
#include "proxy/gate/client_programs.h"
#include "proxy/gate/loopback.h"
#include "proxy/gate/node_ids.h"
#include "proxy/gate/upstream.h"
#include "proxy/inspect/inspector.h"
#include "proxy/wire/dns.h"

struct gate {
    struct event_base *base;
    struct policy *policy;
    unsigned generation; /* counts changes of the policy */
    enum unlisted unlisted;
    bool is_strict; /* advice for an unlisted host names `read-only` first */
    struct ask_table asks;
    const struct upstream_route *route;
    const struct secrets *secrets;
    struct inspector *inspector; /* NULL if the run inspected nothing at its start */
    struct fake_ips fake_ips;
    bool gives_real_addresses;
    struct real_ips real_ips;
    struct dns_records real_answer; /* the latest answer that had real addresses */
    struct service_prefixes services;
    struct resolver *resolver;
    struct local_addresses local_addresses;
    struct loopback loopback;
    struct node_ids node_ids;
    struct access_log access_log;
    struct client_programs *client_programs; /* NULL unless the run is traced */
    uint64_t last_id;
    bool paused;
    struct wait_queue paused_waiters;
};

/* Returns the id of a new connection, which is unique among all workers that share the log. */
uint64_t gate_next_id(struct gate *gate);

/* Takes ownership of a new policy, and frees the old one. */
void gate_set_policy(struct gate *gate, struct policy *policy);

/* While the gate is paused, new connections and DNS queries wait unchecked. */
void gate_set_paused(struct gate *gate, bool paused);

/* Returns true if the gate is paused. `waiter` is then woken when the gate resumes. */
bool gate_wait_if_paused(struct gate *gate, struct waiter *waiter);

/*
 * Looks up an allowed name. A name from the sandbox reaches a DNS server only through this
 * function, which logs `record` before the first lookup. Returns NULL if the record cannot be
 * written.
 */
const struct lookup *gate_look_up(struct gate *gate, const struct resolver_key *key,
                                  const struct access_record *record, struct waiter *waiter);
