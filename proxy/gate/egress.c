#include "proxy/gate/egress.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"

void passage_init(struct passage *passage, struct gate *gate, struct event *wake)
{
    *passage =
        (struct passage){.gate = gate, .waiter.wake = wake, .asker.waiter = &passage->waiter};
}

static struct ruling ruling_of(const struct passage *passage, struct decision decision)
{
    return (struct ruling){
        .id = passage->id,
        .via = passage->via,
        .host = passage->destination.host.text,
        .port = passage->destination.port,
        .decision = decision,
        .opened = passage->logged,
        .client = passage->client,
    };
}

static void stop_waiting(struct passage *passage)
{
    waiter_leave(&passage->waiter);
    consent_withdraw(&passage->asker);
    dial_free(passage->dial);
    passage->dial = NULL;
}

static void refuse(struct passage *passage, struct decision decision, const char *claimed)
{
    struct ruling ruling = ruling_of(passage, decision);
    ruling.claimed = claimed;
    ledger_refuse(&passage->gate->ledger, &ruling);
    stop_waiting(passage);
    passage->state = PASSAGE_REFUSED;
    passage->reason = decision.reason;
    passage->guard = decision.guard;
}

void passage_refuse(struct passage *passage, enum reason reason)
{
    refuse(passage, (struct decision){.reason = reason}, NULL);
}

static void start(struct passage *passage, enum via via)
{
    passage->state = PASSAGE_JUDGING;
    passage->via = via;
    passage->id = ++passage->gate->last_id;
}

void passage_begin(struct passage *passage, enum via via, const struct destination *destination)
{
    start(passage, via);
    passage->destination = *destination;
    if (!standin_restore(&passage->gate->standins, &passage->destination.host))
        passage_refuse(passage, REASON_INVALID_HOST);
}

void passage_begin_forward(struct passage *passage, enum via via, uint16_t port)
{
    start(passage, via);
    passage->destination = (struct destination){.host.text = "localhost", .port = port};
}

static bool is_forward(const struct passage *passage)
{
    return passage->via == VIA_HOST_PORT || passage->via == VIA_PUBLISH;
}

void passage_reject(struct passage *passage, enum via via, enum reason reason, struct reader text)
{
    start(passage, via);
    struct host *host = &passage->destination.host;
    text_escape(text.data, text.length, host->text, sizeof host->text);
    passage_refuse(passage, reason);
}

static bool admit(struct passage *passage, struct decision decision)
{
    const struct ruling ruling = ruling_of(passage, decision);
    if (!ledger_allow(&passage->gate->ledger, &ruling)) {
        passage_refuse(passage, REASON_LOG_FAILURE);
        return false;
    }
    passage->logged = true;
    passage->reason = decision.reason;
    passage->raw = decision.raw;
    passage->started_ms = clock_ms();
    return true;
}

bool passage_admit_visitor(struct passage *passage)
{
    passage->state = PASSAGE_OPEN;
    return admit(passage, (struct decision){.reason = REASON_RULE});
}

static void dial(struct passage *passage, struct decision decision, const struct address *addresses,
                 size_t count)
{
    if (!admit(passage, decision))
        return;
    passage->state = PASSAGE_DIALING;
    const uint16_t port =
        passage->upstream ? passage->gate->route->proxy.port : passage->destination.port;
    passage->dial = dial_start(passage->gate->base, addresses, count, port, &passage->waiter);
}

/* One bad address does not condemn a name, but it is never dialled. */
static void dial_resolved(struct passage *passage, struct decision named,
                          const struct lookup *lookup, const struct own_addresses *own)
{
    struct address usable[RESOLVER_MAX_ADDRESSES];
    size_t count = 0;
    struct decision refusal = named;
    for (size_t i = 0; i < lookup->count; i++) {
        const struct decision decision = decision_for_resolved(
            passage->gate->policy, &named, &lookup->addresses[i], passage->destination.port, own);
        if (decision_allows(decision.reason))
            usable[count++] = lookup->addresses[i];
        else if (refusal.guard != GUARD_PRIVATE) /* the one cause that a rule can simply lift */
            refusal = decision;
    }
    if (count > 0)
        dial(passage, named, usable, count);
    else
        refuse(passage, refusal, NULL);
}

static void resolve(struct passage *passage, struct decision named, const struct own_addresses *own)
{
    const struct lookup *lookup =
        gate_look_up(passage->gate, &passage->destination.host, &named, &passage->waiter);
    if (!lookup) {
        passage_refuse(passage, REASON_LOG_FAILURE);
    } else if (lookup->state == LOOKUP_OVER_LIMIT) {
        passage_refuse(passage, REASON_LIMIT);
    } else if (lookup->state == LOOKUP_FOUND) {
        dial_resolved(passage, named, lookup, own);
    } else if (lookup->state != LOOKUP_PENDING && admit(passage, named)) {
        passage->state = PASSAGE_FAILED;
        passage->failure = lookup->error;
    }
}

/* The user chose this proxy, so the address guard is not for it. */
static void dial_upstream(struct passage *passage, struct decision decision)
{
    const struct host *proxy = &passage->gate->route->proxy.host;
    if (proxy->is_address) {
        dial(passage, decision, &proxy->address, 1);
        return;
    }
    const struct lookup *lookup = resolver_find(passage->gate->resolver, proxy, &passage->waiter);
    if (lookup->state == LOOKUP_OVER_LIMIT) {
        passage_refuse(passage, REASON_LIMIT);
    } else if (lookup->state == LOOKUP_FOUND) {
        dial(passage, decision, lookup->addresses, lookup->count);
    } else if (lookup->state != LOOKUP_PENDING && admit(passage, decision)) {
        passage->state = PASSAGE_FAILED;
        passage->failure = "the upstream proxy's name does not resolve";
    }
}

/* Returns false while the answer is awaited. No answer lifts a deny rule or the guard. */
static bool consult(struct passage *passage, struct decision *decision)
{
    struct gate *gate = passage->gate;
    struct asker *asker = &passage->asker;
    passage->edition = gate->edition;
    passage->listed = decision->reason == REASON_RULE;
    if (passage->listed && asker->state == ASKER_ANSWERED && asker->answer == REASON_APPROVED)
        decision->reason = REASON_APPROVED; /* the answer was saved as this rule */
    if (decision->reason != REASON_NOT_LISTED)
        return true;
    if (gate->unlisted == UNLISTED_LEARN)
        decision->reason = REASON_LEARN;
    if (gate->unlisted == UNLISTED_ASK)
        consent_ask(&gate->consent, &passage->destination, event_get_fd(passage->waiter.wake),
                    asker);
    if (asker->state == ASKER_ANSWERED)
        decision->reason = asker->answer;
    return asker->state != ASKER_WAITING;
}

static void judge(struct passage *passage)
{
    struct gate *gate = passage->gate;
    if (gate_holds_back(gate, &passage->waiter))
        return;
    if (is_forward(passage)) {
        dial(passage, (struct decision){.reason = REASON_RULE}, ADDRESS_LOOPBACKS,
             COUNT_OF(ADDRESS_LOOPBACKS));
        return;
    }
    const struct own_addresses *own = interfaces_addresses(&gate->interfaces);
    if (!own) {
        passage_refuse(passage, REASON_LIMIT);
        return;
    }
    const struct destination *destination = &passage->destination;
    struct decision decision = decision_for_destination(gate->policy, destination, own);
    if (!consult(passage, &decision))
        return;
    passage->upstream = route_is_upstream(gate->route, destination);
    if (!decision_allows(decision.reason))
        refuse(passage, decision, NULL);
    else if (passage->upstream)
        dial_upstream(passage, decision);
    else if (destination->host.is_address)
        dial(passage, decision, &destination->host.address, 1);
    else
        resolve(passage, decision, own);
}

int passage_advance(struct passage *passage)
{
    if (passage->state == PASSAGE_JUDGING && !passage->waiter.listed &&
        passage->asker.state != ASKER_WAITING)
        judge(passage);
    struct dial_result result;
    if (passage->state != PASSAGE_DIALING || !dial_take_result(passage->dial, &result))
        return -1;
    stop_waiting(passage);
    passage->state = result.fd < 0 ? PASSAGE_FAILED : PASSAGE_OPEN;
    passage->has_address = true;
    passage->address = result.address;
    passage->dial_error = result.error;
    if (result.fd < 0)
        passage->failure = passage->upstream ? "the upstream proxy does not answer"
                                             : strerrordesc_np(result.error);
    if (result.error == EMFILE || result.error == ENFILE)
        passage_refuse(passage, REASON_LIMIT);
    if (!passage_is_stale(passage))
        return result.fd;
    struct revocation revocation;
    if (passage_review(passage, &revocation))
        return result.fd;
    passage_revoke(passage, &revocation);
    close(result.fd);
    return -1;
}

struct inspection passage_inspection(const struct passage *passage)
{
    return (struct inspection){passage->gate->policy, &passage->destination,
                               passage->has_address && !passage->upstream ? &passage->address
                                                                          : NULL};
}

bool passage_must_inspect(const struct passage *passage)
{
    const struct inspection inspection = passage_inspection(passage);
    return !is_forward(passage) && inspection_cause(&inspection);
}

static struct decision judge_again(struct passage *passage, const struct own_addresses *own)
{
    const struct gate *gate = passage->gate;
    const struct destination *destination = &passage->destination;
    struct decision decision = decision_for_destination(gate->policy, destination, own);
    const bool needs_rule = passage->listed && gate->unlisted != UNLISTED_LEARN &&
                            !consent_lasts(&gate->consent, destination);
    passage->listed = decision.reason == REASON_RULE;
    if (decision.reason == REASON_NOT_LISTED && !needs_rule)
        decision.reason = REASON_APPROVED;
    if (!decision_allows(decision.reason) || destination->host.is_address || passage->upstream)
        return decision;
    return decision_for_resolved(gate->policy, &decision, &passage->address, destination->port,
                                 own);
}

/* Judges the name that a ClientHello or a request gives. REASON_RULE means that it may pass. */
static struct decision judge_name(const struct passage *passage, struct reader claimed,
                                  enum reason mismatch)
{
    const struct decision allowed = {.reason = REASON_RULE};
    const struct decision refused = {.reason = mismatch};
    const struct host *host = &passage->destination.host;
    struct destination named = {.port = passage->destination.port};
    if (!host_parse(claimed, &named.host, NULL))
        return refused;
    if (!standin_restore(&passage->gate->standins, &named.host))
        return refused;
    if (host_equal(&named.host, host))
        return allowed;
    if (!host->is_address || passage->secured || passage_must_inspect(passage))
        return refused;

    const struct policy *policy = passage->gate->policy;
    const struct decision decision = decision_for_destination(policy, &named, NULL);
    if (decision.reason == REASON_DENY_RULE)
        return decision;
    const struct rule *inspecting = inspection_cause(&(struct inspection){policy, &named, NULL});
    return inspecting ? (struct decision){.reason = mismatch, .rule = inspecting} : allowed;
}

static void refuse_name(struct passage *passage, struct decision decision, struct reader claimed)
{
    char shown[HOST_MAX_LENGTH + 1];
    text_escape(claimed.data, claimed.length, shown, sizeof shown);
    refuse(passage, decision, shown);
}

bool passage_is_stale(const struct passage *passage)
{
    return passage->state == PASSAGE_OPEN && passage->edition != passage->gate->edition &&
           !is_forward(passage);
}

static struct revocation revocation_for(enum reason reason)
{
    return (struct revocation){.decision.reason = reason};
}

static struct revocation find_revocation(struct passage *passage)
{
    const struct own_addresses *own = interfaces_addresses(&passage->gate->interfaces);
    if (!own)
        return revocation_for(REASON_LIMIT);
    const struct decision decision = judge_again(passage, own);
    if (!decision_allows(decision.reason))
        return (struct revocation){.decision = decision};
    if (passage->unread && passage_must_inspect(passage))
        return revocation_for(REASON_NOT_INSPECTABLE);
    passage->raw = decision.raw;
    if (passage->needs_raw && !passage->raw)
        return revocation_for(REASON_PROTOCOL);
    if (!passage->sni)
        return revocation_for(REASON_RULE);
    return (struct revocation){judge_name(passage, reader_of(passage->sni), REASON_SNI_MISMATCH),
                               .by_sni = true};
}

bool passage_review(struct passage *passage, struct revocation *out)
{
    passage->edition = passage->gate->edition;
    *out = find_revocation(passage);
    return decision_allows(out->decision.reason);
}

void passage_revoke(struct passage *passage, const struct revocation *revocation)
{
    if (revocation->by_sni)
        refuse_name(passage, revocation->decision, reader_of(passage->sni));
    else
        refuse(passage, revocation->decision, NULL);
}

bool passage_check_name(struct passage *passage, struct reader claimed, enum reason mismatch)
{
    const struct decision decision = judge_name(passage, claimed, mismatch);
    if (decision_allows(decision.reason))
        return true;
    refuse_name(passage, decision, claimed);
    return false;
}

void passage_end(struct passage *passage, uint64_t sent, uint64_t received, const char *error)
{
    if (passage->state == PASSAGE_JUDGING && passage->asker.state == ASKER_WAITING)
        passage_refuse(passage, REASON_APPROVAL_TIMEOUT);
    stop_waiting(passage);
    if (passage->logged) {
        char address[ADDRESS_TEXT_SIZE];
        address_format(&passage->address, address);
        const struct audit_close record = {
            .id = passage->id,
            .address = passage->has_address ? address : NULL,
            .sni = passage->sni,
            .sent = sent,
            .received = received,
            .ms = clock_ms() - passage->started_ms,
            .error = passage->failure ? passage->failure : error,
        };
        ledger_close(&passage->gate->ledger, &record);
    }
    free(passage->sni);
    const char *client = passage->client;
    passage_init(passage, passage->gate, passage->waiter.wake);
    passage->client = client;
}
