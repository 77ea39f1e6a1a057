#include "proxy/gate/access_log.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"

#include <fcntl.h>
#include <search.h>

/* All repeats of one refusal, or of one thing learnt. It keeps copies, since the policy may change
 * meanwhile. */
struct tally {
    struct ruling latest; /* first, so that a ruling serves as the key */
    struct rule rule;
    char *host;
    char *rule_source;
    uint64_t count;
    uint64_t unlogged;
};

/* Refusals that have no tally of their own are counted under this name. No host can have it. */
static const char OTHERS[] = "(others)";
static const char OTHER_REVERSE_LOOKUPS[] = "(others).arpa";

/* Programs ask for the names of addresses in passing, so these refusals do not count as denials. */
static bool is_reverse_lookup(const struct ruling *ruling)
{
    return ruling->via == VIA_DNS && text_ends_with(ruling->host, ".arpa");
}

static struct audit_request request_of(const struct ruling *ruling)
{
    return (struct audit_request){ruling->id, ruling->host, ruling->method, ruling->path,
                                  ruling->status};
}

static bool note_write(struct ledger *ledger, bool written)
{
    if (!written && !ledger->failure_reported)
        message_send_value(ledger->supervisor, MESSAGE_LOG_FAILED, (uint32_t)errno);
    ledger->failure_reported |= !written;
    return written;
}

static struct audit_verdict verdict_of(const struct decision *decision, uint64_t count)
{
    return (struct audit_verdict){
        .allowed = decision_allows(decision->reason),
        .reason = decision_reason_name(decision->reason),
        .rule_source = decision->rule ? decision->rule->source : NULL,
        .rule_line = decision->rule ? decision->rule->line : 0,
        .guard = decision->reason == REASON_GUARDED_ADDRESS ? guard_name(decision->guard) : NULL,
        .count = count,
    };
}

static bool write_ruling(struct ledger *ledger, const struct ruling *ruling, uint64_t count)
{
    static const char *const VIA_NAMES[] = {
        [VIA_CONNECT] = "connect",         [VIA_HTTP] = "http",           [VIA_SOCKS5] = "socks5",
        [VIA_TRANSPARENT] = "transparent", [VIA_HOST_PORT] = "host-port", [VIA_PUBLISH] = "publish",
    };
    const struct audit_verdict verdict = verdict_of(&ruling->decision, count);
    if (ruling->via == VIA_DNS)
        return note_write(ledger, audit_dns(ledger->audit, ruling->host, &verdict));
    if (ruling->via == VIA_REQUEST) {
        const struct audit_request request = request_of(ruling);
        return note_write(ledger, audit_request(ledger->audit, &request, &verdict));
    }
    const struct audit_connect connect = {ruling->id,   VIA_NAMES[ruling->via], ruling->host,
                                          ruling->port, ruling->claimed,        ruling->client};
    return note_write(ledger, audit_connect(ledger->audit, &connect, &verdict));
}

static bool may_write_refusal(struct ledger *ledger)
{
    const int64_t price_ms = 1000 / LEDGER_REFUSAL_RATE;
    const int64_t now = clock_ms();
    if (ledger->paid_until_ms - now >= LEDGER_REFUSAL_BURST * price_ms)
        return false;
    ledger->paid_until_ms = (ledger->paid_until_ms > now ? ledger->paid_until_ms : now) + price_ms;
    return true;
}

static bool write_unlogged(struct ledger *ledger, struct tally *tally)
{
    if (!write_ruling(ledger, &tally->latest, tally->unlogged))
        return false;
    if (!is_reverse_lookup(&tally->latest))
        audit_mark_recorded(ledger->audit, tally->unlogged);
    tally->unlogged = 0;
    return true;
}

/* Returns false if the rate limit or the log's failure leaves some for later. */
static bool write_all_unlogged(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->tally_count; i++, ledger->next_to_merge++) {
        struct tally *tally = ledger->tallies[ledger->next_to_merge % ledger->tally_count];
        if (tally->unlogged == 0)
            continue;
        if (!may_write_refusal(ledger))
            return false;
        if (!write_unlogged(ledger, tally))
            return false;
    }
    return true;
}

static void write_merged(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct ledger *ledger = context;
    if (!write_all_unlogged(ledger))
        evtimer_add(ledger->merge_timer, CLOCK_AFTER(LEDGER_MERGE_MS));
}

void ledger_init(struct ledger *ledger, struct event_base *base, const struct audit *audit,
                 int supervisor)
{
    *ledger = (struct ledger){.audit = audit, .supervisor = supervisor};
    ledger->merge_timer = memory_checked(evtimer_new(base, write_merged, ledger));
}

static int compare_rulings(const void *left, const void *right)
{
    const struct ruling *a = left;
    const struct ruling *b = right;
    if (a->port != b->port)
        return a->port - b->port;
    if (a->via != b->via)
        return (int)a->via - (int)b->via;
    if (a->decision.reason != b->decision.reason)
        return (int)a->decision.reason - (int)b->decision.reason;
    return strcmp(a->host, b->host);
}

static struct tally *find_tally(struct ledger *ledger, const struct ruling *ruling)
{
    struct tally *const *found = tfind(ruling, &ledger->tallies_by_key, compare_rulings);
    if (found)
        return *found;
    const bool is_overflow = ruling->host == OTHERS || ruling->host == OTHER_REVERSE_LOOKUPS;
    if (ledger->tally_count >= LEDGER_MAX_TALLIES && !is_overflow) {
        ledger->untallied++;
        return NULL;
    }

    struct tally *tally = memory_zeroed(sizeof *tally);
    tally->latest = *ruling;
    tally->latest.host = tally->host = memory_string(ruling->host);
    tally->latest.claimed = tally->latest.client = tally->latest.method = tally->latest.path = NULL;
    if (ruling->decision.rule) {
        tally->rule.source = tally->rule_source = memory_string(ruling->decision.rule->source);
        tally->rule.line = ruling->decision.rule->line;
        tally->latest.decision.rule = &tally->rule;
    }
    memory_checked(tsearch(tally, &ledger->tallies_by_key, compare_rulings));
    ledger->tallies[ledger->tally_count++] = tally;
    return tally;
}

bool ledger_allow(struct ledger *ledger, const struct ruling *ruling)
{
    if (!write_ruling(ledger, ruling, 0))
        return false;
    if (ruling->via == VIA_DNS)
        return true;

    if (ruling->decision.reason == REASON_LEARN) {
        struct tally *tally = find_tally(ledger, ruling);
        if (tally)
            tally->count++;
    }
    return true;
}

/* Returns false if the refusal is to be part of a merged record instead. */
static bool write_single(struct ledger *ledger, const struct ruling *ruling,
                         const struct tally *tally)
{
    if (ruling->opened)
        return write_ruling(ledger, ruling, 0);
    const bool has_details = ruling->via == VIA_REQUEST || ruling->client;
    if (tally && tally->count > LEDGER_SINGLE_RECORDS && !has_details)
        return false;
    if (!may_write_refusal(ledger))
        return false;
    return write_ruling(ledger, ruling, 0);
}

void ledger_refuse(struct ledger *ledger, const struct ruling *ruling)
{
    const bool counts = !is_reverse_lookup(ruling);
    struct tally *tally = counts ? find_tally(ledger, ruling) : NULL;
    if (tally)
        tally->count++;
    const bool written = write_single(ledger, ruling, tally);
    if (counts) {
        audit_count_refusal(ledger->audit);
        audit_mark_recorded(ledger->audit, written);
    }
    if (written)
        return;
    if (!tally) {
        const struct ruling others = {
            .via = ruling->via,
            .host = counts ? OTHERS : OTHER_REVERSE_LOOKUPS,
            .status = ruling->status,
            .decision = {.reason = ruling->decision.reason, .guard = ruling->decision.guard},
        };
        tally = find_tally(ledger, &others);
    }
    tally->latest.id = ruling->id;
    tally->unlogged++;
    if (!evtimer_pending(ledger->merge_timer, NULL))
        evtimer_add(ledger->merge_timer, CLOCK_AFTER(LEDGER_MERGE_MS));
}

bool ledger_start_request(struct ledger *ledger, const struct ruling *ruling)
{
    const struct audit_request request = request_of(ruling);
    const struct audit_verdict verdict = verdict_of(&ruling->decision, 0);
    return note_write(ledger, audit_request_start(ledger->audit, &request, &verdict));
}

void ledger_request(struct ledger *ledger, const struct ruling *ruling)
{
    write_ruling(ledger, ruling, 0);
}

void ledger_close(struct ledger *ledger, const struct audit_close *close)
{
    note_write(ledger, audit_close(ledger->audit, close));
}

static void free_tally(void *item)
{
    struct tally *tally = item;
    free(tally->host);
    free(tally->rule_source);
    free(tally);
}

void ledger_finish(struct ledger *ledger)
{
    fcntl(ledger->supervisor, F_SETFL, 0); /* the loop has ended, so sending may wait */
    for (size_t i = 0; i < ledger->tally_count; i++) {
        struct tally *tally = ledger->tallies[i];
        if (tally->unlogged > 0)
            write_unlogged(ledger, tally);
        struct message message = {
            .type = MESSAGE_TALLY,
            .id = tally->latest.via == VIA_REQUEST,
            .count = tally->count,
            .value = tally->latest.decision.reason,
            .detail = (uint16_t)tally->latest.decision.guard,
            .port = tally->latest.port,
        };
        text_copy(message.text, sizeof message.text, tally->host);
        if (tally->count > 0)
            message_send(ledger->supervisor, &message, -1);
    }
    message_send(ledger->supervisor,
                 &(struct message){.type = MESSAGE_FINISHED, .count = ledger->untallied}, -1);
    tdestroy(ledger->tallies_by_key, free_tally);
    event_free(ledger->merge_timer);
}
