#include "proxy/gate/egress.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include "proxy/gate/real_addresses.h"
#include "proxy/inspect/foreign_key.h"

void egress_init(struct egress *egress, struct gate *gate, struct event *wake)
{
    *egress =
        (struct egress){.gate = gate, .waiter.wake = wake, .ask_waiter.waiter = &egress->waiter};
}

static struct access_record make_record(const struct egress *egress, struct decision decision)
{
    return (struct access_record){
        .id = egress->id,
        .via = egress->is_loopback ? VIA_LOOPBACK : egress->via,
        .host = egress->destination.host.text,
        .port = egress->destination.port,
        .decision = decision,
        .opened = egress->logged,
        .client = egress->client,
        .program = egress->program,
    };
}

static void stop_waiting(struct egress *egress)
{
    wait_queue_leave(&egress->waiter);
    ask_withdraw(&egress->ask_waiter);
    happy_eyeballs_free(egress->dial);
    egress->dial = NULL;
}

static void refuse(struct egress *egress, struct decision decision, const char *claimed)
{
    struct access_record record = make_record(egress, decision);
    record.claimed = claimed;
    access_log_refuse(&egress->gate->access_log, &record);
    stop_waiting(egress);
    egress->state = EGRESS_REFUSED;
    egress->reason = decision.reason;
    egress->address_class = decision.address_class;
}

void egress_refuse(struct egress *egress, enum reason reason)
{
    refuse(egress, (struct decision){.reason = reason}, NULL);
}

static void start(struct egress *egress, enum via via)
{
    egress->state = EGRESS_CHECKING;
    egress->via = via;
    egress->id = gate_next_id(egress->gate);
}

void egress_begin(struct egress *egress, enum via via, const struct destination *destination,
                  struct reader claimed)
{
    start(egress, via);
    egress->destination = *destination;
    egress->requested = destination->host;
    /* A client of a shared port has no loopback of its own. */
    struct address addresses[LOOPBACK_MAX_ADDRESSES];
    if (!egress->client)
        egress->is_loopback =
            loopback_addresses(&egress->gate->loopback, &destination->host, addresses) > 0;
    egress->destination.host = real_addresses_choose(egress->gate, destination, claimed);
    if (!fake_ip_to_name(&egress->gate->fake_ips, &egress->destination.host))
        egress_refuse(egress, REASON_INVALID_HOST);
}

void egress_begin_forward(struct egress *egress, enum via via, uint16_t port)
{
    start(egress, via);
    egress->destination = (struct destination){.host.text = "localhost", .port = port};
}

static bool is_forward(const struct egress *egress)
{
    return egress->via == VIA_HOST_PORT || egress->via == VIA_PUBLISH;
}

static bool is_exempt_from_rules(const struct egress *egress)
{
    return is_forward(egress) || egress->is_loopback;
}

void egress_reject(struct egress *egress, enum via via, enum reason reason, struct reader text)
{
    start(egress, via);
    struct host *host = &egress->destination.host;
    text_escape(text.data, text.length, host->text, sizeof host->text);
    egress_refuse(egress, reason);
}

static bool admit(struct egress *egress, struct decision decision)
{
    const struct access_record record = make_record(egress, decision);
    if (!access_log_allow(&egress->gate->access_log, &record)) {
        egress_refuse(egress, REASON_LOG_FAILURE);
        return false;
    }
    egress->logged = true;
    egress->reason = decision.reason;
    egress->raw = decision.raw;
    egress->started_ms = clock_ms();
    return true;
}

bool egress_admit_inbound(struct egress *egress)
{
    egress->state = EGRESS_OPEN;
    return admit(egress, (struct decision){.reason = REASON_RULE});
}

static void dial(struct egress *egress, struct decision decision, const struct address *addresses,
                 size_t count)
{
    if (!admit(egress, decision))
        return;
    egress->state = EGRESS_DIALING;
    const uint16_t port =
        egress->upstream ? egress->gate->route->proxy.port : egress->destination.port;
    egress->dial =
        happy_eyeballs_start(egress->gate->base, addresses, NULL, count, port, &egress->waiter);
}

static void dial_loopback(struct egress *egress)
{
    struct gate *gate = egress->gate;
    struct address addresses[LOOPBACK_MAX_ADDRESSES];
    int sockets[LOOPBACK_MAX_ADDRESSES];
    const size_t count = loopback_addresses(&gate->loopback, &egress->destination.host, addresses);
    const enum loopback_result result =
        loopback_take_sockets(&gate->loopback, addresses, count, &egress->waiter, sockets);
    if (result == LOOPBACK_BUSY)
        egress_refuse(egress, REASON_LIMIT);
    if (result != LOOPBACK_TAKEN)
        return;
    if (!admit(egress, (struct decision){.reason = REASON_RULE})) {
        for (size_t i = 0; i < count; i++)
            memory_auto_close(&sockets[i]);
        return;
    }
    egress->state = EGRESS_DIALING;
    egress->dial = happy_eyeballs_start(gate->base, addresses, sockets, count,
                                        egress->destination.port, &egress->waiter);
}

/* A refused address is never dialled, but the name's other addresses may still be used. */
static void dial_resolved(struct egress *egress, struct decision named, const struct lookup *lookup,
                          const struct own_addresses *own)
{
    struct address usable[RESOLVER_MAX_ADDRESSES];
    size_t count = 0;
    struct decision refusal = named;
    for (size_t i = 0; i < lookup->count; i++) {
        const struct decision decision = decision_for_resolved(
            egress->gate->policy, &named, &lookup->addresses[i], egress->destination.port, own);
        /* A private address is reported first, as the only refusal that a rule can simply allow. */
        if (decision_allows(decision.reason))
            usable[count++] = lookup->addresses[i];
        else if (refusal.address_class != ADDRESS_CLASS_PRIVATE)
            refusal = decision;
    }
    if (count > 0)
        dial(egress, named, usable, count);
    else
        refuse(egress, refusal, NULL);
}

/* Logs an allowed destination whose lookup has failed, and marks the egress as failed. */
static void fail_lookup(struct egress *egress, struct decision decision, const char *failure)
{
    if (!admit(egress, decision))
        return;
    egress->state = EGRESS_FAILED;
    egress->failure = failure;
}

static void resolve(struct egress *egress, struct decision named, const struct own_addresses *own)
{
    const struct resolver_key key = {egress->destination.host, RESOLVER_ADDRESSES};
    const struct access_record record = {.via = VIA_DNS, .host = key.name.text, .decision = named};
    const struct lookup *lookup = gate_look_up(egress->gate, &key, &record, &egress->waiter);
    if (!lookup)
        egress_refuse(egress, REASON_LOG_FAILURE);
    else if (lookup->state == LOOKUP_OVER_LIMIT)
        egress_refuse(egress, REASON_LIMIT);
    else if (lookup->state == LOOKUP_FOUND)
        dial_resolved(egress, named, lookup, own);
    else if (lookup->state != LOOKUP_PENDING)
        fail_lookup(egress, named, lookup->error);
}

/* The user chose the upstream proxy, so the address guard does not apply to its address. */
static void dial_upstream(struct egress *egress, struct decision decision)
{
    const struct host *proxy = &egress->gate->route->proxy.host;
    if (proxy->is_address) {
        dial(egress, decision, &proxy->address, 1);
        return;
    }
    const struct resolver_key key = {*proxy, RESOLVER_ADDRESSES};
    const struct lookup *lookup = resolver_find(egress->gate->resolver, &key, &egress->waiter);
    if (lookup->state == LOOKUP_OVER_LIMIT)
        egress_refuse(egress, REASON_LIMIT);
    else if (lookup->state == LOOKUP_FOUND)
        dial(egress, decision, lookup->addresses, lookup->count);
    else if (lookup->state != LOOKUP_PENDING)
        fail_lookup(egress, decision, "the upstream proxy's name does not resolve");
}

/*
 * Applies learn mode or the user's answer to an unlisted destination. Returns false while waiting
 * for the answer. No answer overrides a deny rule or the address guard.
 */
static bool decide_unlisted(struct egress *egress, struct decision *decision)
{
    struct gate *gate = egress->gate;
    struct ask_waiter *ask_waiter = &egress->ask_waiter;
    egress->generation = gate->generation;
    egress->allowed_by_rule = decision->reason == REASON_RULE;
    if (egress->allowed_by_rule && ask_waiter->state == ASK_WAITER_ANSWERED &&
        ask_waiter->answer == REASON_APPROVED)
        decision->reason = REASON_APPROVED; /* the answer was saved as this rule */
    if (decision->reason != REASON_NOT_LISTED)
        return true;
    if (gate->unlisted == UNLISTED_LEARN)
        decision->reason = REASON_LEARN;
    if (gate->unlisted == UNLISTED_ASK)
        ask_join(&gate->asks, &egress->destination, event_get_fd(egress->waiter.wake), ask_waiter);
    if (ask_waiter->state == ASK_WAITER_ANSWERED)
        decision->reason = ask_waiter->answer;
    return ask_waiter->state != ASK_WAITER_WAITING;
}

static void check_destination(struct egress *egress)
{
    struct gate *gate = egress->gate;
    if (gate_wait_if_paused(gate, &egress->waiter))
        return;
    if (egress->is_loopback) {
        dial_loopback(egress);
        return;
    }
    if (is_forward(egress)) {
        dial(egress, (struct decision){.reason = REASON_RULE}, ADDRESS_LOOPBACKS,
             COUNT_OF(ADDRESS_LOOPBACKS));
        return;
    }
    const struct own_addresses *own = local_addresses_get(&gate->local_addresses);
    if (!own) {
        egress_refuse(egress, REASON_LIMIT);
        return;
    }
    const struct destination *destination = &egress->destination;
    struct decision decision = decision_for_destination(gate->policy, destination, own);
    if (!decide_unlisted(egress, &decision))
        return;
    egress->upstream = upstream_is_used(gate->route, destination);
    if (!decision_allows(decision.reason))
        refuse(egress, decision, NULL);
    else if (egress->upstream)
        dial_upstream(egress, decision);
    else if (destination->host.is_address)
        dial(egress, decision, &destination->host.address, 1);
    else
        resolve(egress, decision, own);
}

int egress_advance(struct egress *egress)
{
    if (egress->state == EGRESS_CHECKING && !egress->waiter.queued &&
        egress->ask_waiter.state != ASK_WAITER_WAITING)
        check_destination(egress);
    if (egress->state != EGRESS_DIALING)
        return -1;
    struct happy_eyeballs_result result;
    if (!happy_eyeballs_take_result(egress->dial, &result))
        return -1;
    stop_waiting(egress);
    egress->state = result.fd < 0 ? EGRESS_FAILED : EGRESS_OPEN;
    egress->has_address = true;
    egress->address = result.address;
    egress->dial_error = result.error;
    if (result.fd < 0)
        egress->failure =
            egress->upstream ? "the upstream proxy does not answer" : strerrordesc_np(result.error);
    if (result.error == EMFILE || result.error == ENFILE)
        egress_refuse(egress, REASON_LIMIT);
    if (!egress_is_stale(egress))
        return result.fd;
    struct revocation revocation;
    if (egress_recheck(egress, &revocation))
        return result.fd;
    egress_revoke(egress, &revocation);
    close(result.fd);
    return -1;
}

struct match_target egress_match_target(const struct egress *egress)
{
    return (struct match_target){egress->gate->policy, &egress->destination,
                                 egress->has_address && !egress->upstream ? &egress->address
                                                                          : NULL};
}

bool egress_must_inspect(const struct egress *egress)
{
    const struct match_target match = egress_match_target(egress);
    return !is_exempt_from_rules(egress) && match_first_inspecting_rule(&match);
}

static struct decision recheck_destination(struct egress *egress, const struct own_addresses *own)
{
    const struct gate *gate = egress->gate;
    const struct destination *destination = &egress->destination;
    struct decision decision = decision_for_destination(gate->policy, destination, own);
    const bool needs_rule = egress->allowed_by_rule && gate->unlisted != UNLISTED_LEARN &&
                            !ask_is_approved_for_run(&gate->asks, destination);
    egress->allowed_by_rule = decision.reason == REASON_RULE;
    if (decision.reason == REASON_NOT_LISTED && !needs_rule)
        decision.reason = REASON_APPROVED;
    if (!decision_allows(decision.reason) || destination->host.is_address || egress->upstream)
        return decision;
    return decision_for_resolved(gate->policy, &decision, &egress->address, destination->port, own);
}

/* Checks the name that a ClientHello or a request gives. REASON_RULE means allowed. */
static struct decision check_claimed_name(const struct egress *egress, struct reader claimed,
                                          enum reason mismatch)
{
    const struct decision allowed = {.reason = REASON_RULE};
    const struct decision refused = {.reason = mismatch};
    const struct host *host = &egress->destination.host;
    struct destination named = {.port = egress->destination.port};
    if (!host_parse(claimed, &named.host, NULL))
        return refused;
    if (!fake_ip_to_name(&egress->gate->fake_ips, &named.host))
        return refused;
    if (host_equal(&named.host, host))
        return allowed;
    if (egress->tls_verified || egress_must_inspect(egress))
        return refused;
    if (host_equal(&named.host, &egress->requested))
        return allowed;
    if (!host->is_address || foreign_key_applies(egress->gate->secrets, &named.host))
        return refused;

    const struct policy *policy = egress->gate->policy;
    const struct decision decision = decision_for_destination(policy, &named, NULL);
    if (decision.reason == REASON_DENY_RULE)
        return decision;
    const struct rule *inspecting_rule =
        match_first_inspecting_rule(&(struct match_target){policy, &named, NULL});
    return inspecting_rule ? (struct decision){.reason = mismatch, .rule = inspecting_rule}
                           : allowed;
}

static void refuse_name(struct egress *egress, struct decision decision, struct reader claimed)
{
    char shown[HOST_MAX_LENGTH + 1];
    text_escape(claimed.data, claimed.length, shown, sizeof shown);
    refuse(egress, decision, shown);
}

bool egress_is_stale(const struct egress *egress)
{
    return egress->state == EGRESS_OPEN && egress->generation != egress->gate->generation &&
           !is_exempt_from_rules(egress);
}

static struct revocation revocation_for(enum reason reason)
{
    return (struct revocation){.decision.reason = reason};
}

static struct revocation find_revocation(struct egress *egress)
{
    const struct own_addresses *own = local_addresses_get(&egress->gate->local_addresses);
    if (!own)
        return revocation_for(REASON_LIMIT);
    const struct decision decision = recheck_destination(egress, own);
    if (!decision_allows(decision.reason))
        return (struct revocation){.decision = decision};
    if (egress->uninspected && egress_must_inspect(egress))
        return revocation_for(REASON_NOT_INSPECTABLE);
    egress->raw = decision.raw;
    if (egress->needs_raw && !egress->raw)
        return revocation_for(REASON_PROTOCOL);
    if (!egress->sni)
        return revocation_for(REASON_RULE);
    return (struct revocation){
        check_claimed_name(egress, reader_of(egress->sni), REASON_SNI_MISMATCH), .by_sni = true};
}

bool egress_recheck(struct egress *egress, struct revocation *out)
{
    egress->generation = egress->gate->generation;
    *out = find_revocation(egress);
    return decision_allows(out->decision.reason);
}

void egress_revoke(struct egress *egress, const struct revocation *revocation)
{
    if (revocation->by_sni)
        refuse_name(egress, revocation->decision, reader_of(egress->sni));
    else
        refuse(egress, revocation->decision, NULL);
}

bool egress_check_name(struct egress *egress, struct reader claimed, enum reason mismatch)
{
    const struct decision decision = check_claimed_name(egress, claimed, mismatch);
    if (decision_allows(decision.reason))
        return true;
    refuse_name(egress, decision, claimed);
    return false;
}

void egress_end(struct egress *egress, uint64_t sent, uint64_t received, const char *error)
{
    if (egress->state == EGRESS_CHECKING && egress->ask_waiter.state == ASK_WAITER_WAITING)
        egress_refuse(egress, REASON_APPROVAL_TIMEOUT);
    stop_waiting(egress);
    if (egress->logged) {
        char address[ADDRESS_TEXT_SIZE];
        address_format(&egress->address, address);
        const struct audit_close record = {
            .id = egress->id,
            .address = egress->has_address ? address : NULL,
            .sni = egress->sni,
            .sent = sent,
            .received = received,
            .ms = clock_ms() - egress->started_ms,
            .error = egress->failure ? egress->failure : error,
        };
        access_log_close(&egress->gate->access_log, &record);
    }
    free(egress->sni);
    const char *client = egress->client;
    const char *program = egress->program;
    egress_init(egress, egress->gate, egress->waiter.wake);
    egress->client = client;
    egress->program = program;
}
