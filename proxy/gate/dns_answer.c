#include "proxy/gate/dns_answer.h"

#include "common/text.h"
#include "proxy/gate/real_addresses.h"

/* A valid query, and what the rules say about it. */
struct question {
    struct resolver_key key; /* what a real DNS server would be asked */
    uint16_t type;
    struct host host;                  /* the name that the rules were asked about */
    char service[SERVICE_PREFIX_SIZE]; /* what `key` has before `host`; may be empty */
    struct decision decision;
};

static struct dns_answer refuse_record(struct gate *gate, const struct access_record *record)
{
    access_log_refuse(&gate->access_log, record);
    const enum reason reason = record->decision.reason;
    const bool temporary = reason == REASON_LIMIT || reason == REASON_LOG_FAILURE;
    return (struct dns_answer){.code = temporary ? DNS_SERVER_FAILURE : DNS_NO_SUCH_NAME};
}

static struct access_record make_record(const struct question *question, struct decision decision)
{
    return (struct access_record){.via = VIA_DNS,
                                  .host = question->host.text,
                                  .decision = decision,
                                  .dns_type = dns_records_type_name(question->type),
                                  .service = *question->service ? question->service : NULL};
}

static struct dns_answer refuse(struct gate *gate, const struct question *question,
                                struct decision decision)
{
    const struct access_record record = make_record(question, decision);
    return refuse_record(gate, &record);
}

static struct dns_answer refuse_over_limit(struct gate *gate, const struct question *question)
{
    return refuse(gate, question, (struct decision){.reason = REASON_LIMIT});
}

struct dns_answer dns_answer_refuse(struct gate *gate, const struct dns_query *query,
                                    enum reason reason)
{
    char name[HOST_MAX_LENGTH + 1];
    text_escape(query->name, query->name_length, name, sizeof name);
    return refuse_record(
        gate, &(struct access_record){.via = VIA_DNS, .host = name, .decision.reason = reason});
}

/* A fake IP is always IPv4. The proxy reaches the real host by either family. */
static struct dns_answer answer_with_fake(struct gate *gate, const struct question *question)
{
    struct dns_answer answer = {.has_address = question->type == DNS_TYPE_A};
    if (!answer.has_address)
        return answer;
    if (!fake_ip_assign(&gate->fake_ips, &question->host, &answer.address))
        return refuse_over_limit(gate, question);
    return answer;
}

static struct dns_answer answer_with_real(struct gate *gate, const struct question *question,
                                          const struct lookup *lookup)
{
    const struct own_addresses *own = local_addresses_get(&gate->local_addresses);
    if (!own)
        return refuse_over_limit(gate, question);
    const enum address_family family = question->type == DNS_TYPE_A ? ADDRESS_V4 : ADDRESS_V6;
    struct decision refusal = {.reason = REASON_NOT_LISTED};
    bool has_usable = false;
    dns_records_free(&gate->real_answer);
    for (const struct address *address = lookup->addresses;
         address < lookup->addresses + lookup->count; address++) {
        const struct decision decision = real_addresses_check(gate, &question->host, address, own);
        if (!decision_allows(decision.reason)) {
            if (refusal.address_class != ADDRESS_CLASS_PRIVATE)
                refusal = decision;
            continue;
        }
        has_usable = true;
        if (address->family != family)
            continue;
        /* A real address in the range of the fake ones would be taken for another name. */
        if (address_range_contains(&gate->fake_ips.range, address))
            return answer_with_fake(gate, question);
        if (!real_ip_add(&gate->real_ips, address, &question->host))
            return refuse_over_limit(gate, question);
        dns_records_add_address(&gate->real_answer, address);
    }
    if (!has_usable)
        return refuse(gate, question, refusal);
    return (struct dns_answer){.records = &gate->real_answer};
}

static struct dns_answer answer_with(struct gate *gate, const struct question *question,
                                     const struct lookup *lookup)
{
    if (!lookup)
        return refuse(gate, question, (struct decision){.reason = REASON_LOG_FAILURE});
    if (lookup->state == LOOKUP_OVER_LIMIT)
        return refuse_over_limit(gate, question);
    if (lookup->state != LOOKUP_FOUND)
        return (struct dns_answer){.code = lookup->state == LOOKUP_FAILED ? DNS_SERVER_FAILURE
                                                                          : DNS_NO_SUCH_NAME};
    if (question->key.type != RESOLVER_ADDRESSES)
        return (struct dns_answer){.records = &lookup->records};
    if (gate->gives_real_addresses)
        return answer_with_real(gate, question, lookup);
    return answer_with_fake(gate, question);
}

/*
 * The user is asked on connecting, when the port is known. The name is not resolved until then. No
 * connection may follow a query for other records, so that is logged as refused; its answer is
 * empty, since a client would remember NXDOMAIN for the name's address too.
 */
static struct dns_answer answer_unapproved(struct gate *gate, const struct question *question)
{
    if (question->key.type != RESOLVER_ADDRESSES)
        refuse(gate, question, question->decision);
    struct dns_answer answer = {.has_address = question->type == DNS_TYPE_A};
    if (!answer.has_address)
        return answer;
    if (!fake_ip_assign_unapproved(&gate->fake_ips, &question->host, &answer.address))
        return refuse_over_limit(gate, question);
    return answer;
}

static bool answer_allowed(struct gate *gate, const struct question *question,
                           struct waiter *waiter, struct dns_answer *out)
{
    const bool wants_address = question->type == DNS_TYPE_A || question->type == DNS_TYPE_AAAA;
    if (!wants_address && question->key.type == RESOLVER_ADDRESSES)
        return true;
    if (upstream_is_used(gate->route, &(struct destination){question->host, 0})) {
        *out = answer_with_fake(gate, question);
        return true;
    }
    if (*question->service) {
        if (!service_use(&gate->services, question->service)) {
            *out = refuse_over_limit(gate, question);
            return true;
        }
    }
    const struct access_record record = make_record(question, question->decision);
    const struct lookup *lookup = gate_look_up(gate, &question->key, &record, waiter);
    if (lookup && lookup->state == LOOKUP_PENDING)
        return false;
    *out = answer_with(gate, question, lookup);
    return true;
}

/* An SRV name that no rule allows or denies as a whole is decided by the host after its prefix. */
static struct question decide(const struct gate *gate, const struct host *name, uint16_t type)
{
    struct question question = {
        .key = {*name, dns_records_type_name(type) ? type : RESOLVER_ADDRESSES},
        .type = type,
        .host = *name,
        .decision = decision_for_name(gate->policy, name),
    };
    const enum reason reason = question.decision.reason;
    if (type != DNS_TYPE_SRV || decision_allows(reason) || reason == REASON_DENY_RULE)
        return question;
    struct host host;
    if (!service_split(name, question.service, &host))
        return question;
    question.host = host;
    question.decision = decision_for_name(gate->policy, &host);
    return question;
}

bool dns_answer_query(struct gate *gate, const struct dns_query *query, struct waiter *waiter,
                      struct dns_answer *out)
{
    if (gate_wait_if_paused(gate, waiter))
        return false;
    *out = (struct dns_answer){.code = DNS_NO_ERROR};
    struct host name;
    const bool parsed = host_parse((struct reader){query->name, query->name_length}, &name, NULL);
    if (!parsed || name.is_address) {
        *out = dns_answer_refuse(gate, query, REASON_INVALID_HOST);
        return true;
    }
    if (host_is_localhost(&name)) {
        out->has_address = query->type == DNS_TYPE_A;
        out->address = ADDRESS_LOOPBACKS[ADDRESS_V4];
        return true;
    }
    struct question question = decide(gate, &name, query->type);
    const bool unlisted =
        question.decision.reason == REASON_NOT_LISTED && !text_ends_with(name.text, ".arpa");
    if (unlisted && gate->unlisted == UNLISTED_ASK) {
        *out = answer_unapproved(gate, &question);
        return true;
    }
    if (unlisted && gate->unlisted == UNLISTED_LEARN)
        question.decision.reason = REASON_LEARN;
    if (decision_allows(question.decision.reason))
        return answer_allowed(gate, &question, waiter, out);
    *out = refuse(gate, &question, question.decision);
    return true;
}
