#include "proxy/gate/access_log.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"

#include <fcntl.h>
#include <search.h>

/*
 * Counts the repeats of one refusal, or of one destination allowed by learn mode. The strings and
 * the rule are copies, since the policy may be replaced.
 */
struct denial_counter {
    struct access_record latest; /* first, so that a record serves as the key */
    struct rule rule;
    char *host;
    char *rule_source;
    uint64_t count;
    uint64_t unlogged;
};

/* Refusals without a counter of their own are counted under these names, which no host can have. */
static const char OTHERS[] = "(others)";
static const char OTHER_REVERSE_LOOKUPS[] = "(others).arpa";

/* Programs make reverse lookups as a side effect, so refusing one does not count as a denial. */
static bool is_reverse_lookup(const struct access_record *record)
{
    return record->via == VIA_DNS && text_ends_with(record->host, ".arpa");
}

/* The refs or mutations of a request, escaped, as far as they fit in a record. */
struct logged_names {
    struct strings list;
    size_t size;
    size_t omitted;
};

static void free_names(struct logged_names *names)
{
    memory_strings_free(&names->list);
}

#define AUTO_NAMES __attribute__((cleanup(free_names)))

static void add_name(struct logged_names *names, const char *prefix, const char *name)
{
    if (names->size >= ACCESS_LOG_MAX_NAMES_SIZE) {
        names->omitted++;
        return;
    }
    char text[ACCESS_LOG_MAX_NAMES_SIZE];
    char *end = stpcpy(text, prefix);
    text_escape(name, strlen(name), end, sizeof text - strlen(prefix));
    memory_strings_add(&names->list, text);
    names->size += strlen(text) + strlen("\"\",");
}

/* The result points into `names`. */
static struct audit_request request_of(const struct access_record *record,
                                       struct logged_names *names)
{
    struct audit_request request = {.id = record->id,
                                    .host = record->host,
                                    .method = record->method,
                                    .path = record->path,
                                    .status = record->status};
    const struct operation_content *content = record->content;
    if (!content)
        return request;
    for (size_t i = 0; i < content->ref_count; i++)
        add_name(names, content->refs[i].is_deletion ? "delete:" : "", content->refs[i].name);
    for (size_t i = 0; i < content->mutations.count; i++)
        add_name(names, "", content->mutations.items[i]);
    if (content->ref_count > 0)
        request.refs = names->list.items;
    else
        request.mutations = names->list.items;
    request.omitted = names->omitted;
    return request;
}

/* Reports the first failed write to the supervisor. Returns `written`. */
static bool check_write(struct access_log *access_log, bool written)
{
    if (!written && !access_log->failure_reported)
        message_send(access_log->supervisor,
                     &(struct message){MESSAGE_LOG_FAILED, .as.log_failed = {errno}}, -1);
    access_log->failure_reported |= !written;
    return written;
}

static struct audit_verdict verdict_of(const struct decision *decision, uint64_t count)
{
    return (struct audit_verdict){
        .allowed = decision_allows(decision->reason),
        .reason = decision_reason_name(decision->reason),
        .rule_source = decision->rule ? decision->rule->source : NULL,
        .rule_line = decision->rule ? decision->rule->line : 0,
        .address_class = decision->reason == REASON_GUARDED_ADDRESS
                             ? address_class_name(decision->address_class)
                             : NULL,
        .count = count,
    };
}

static bool write_record(struct access_log *access_log, const struct access_record *record,
                         uint64_t count)
{
    static const char *const VIA_NAMES[] = {
        [VIA_CONNECT] = "connect",         [VIA_HTTP] = "http",           [VIA_SOCKS5] = "socks5",
        [VIA_TRANSPARENT] = "transparent", [VIA_HOST_PORT] = "host-port", [VIA_PUBLISH] = "publish",
        [VIA_LOOPBACK] = "loopback",
    };
    const struct audit_verdict verdict = verdict_of(&record->decision, count);
    if (record->via == VIA_DNS) {
        const struct audit_dns dns = {record->host, record->dns_type, record->service};
        return check_write(access_log, audit_dns(access_log->audit, &dns, &verdict));
    }
    if (record->via == VIA_REQUEST) {
        AUTO_NAMES struct logged_names names = {0};
        const struct audit_request request = request_of(record, &names);
        return check_write(access_log, audit_request(access_log->audit, &request, &verdict));
    }
    const struct audit_connect connect = {record->id,     VIA_NAMES[record->via], record->host,
                                          record->port,   record->claimed,        record->client,
                                          record->program};
    return check_write(access_log, audit_connect(access_log->audit, &connect, &verdict));
}

static bool take_rate_token(struct access_log *access_log)
{
    const int64_t interval_ms = 1000 / ACCESS_LOG_REFUSAL_RATE;
    const int64_t now = clock_ms();
    if (access_log->rate_limit_ms - now >= ACCESS_LOG_REFUSAL_BURST * interval_ms)
        return false;
    access_log->rate_limit_ms =
        (access_log->rate_limit_ms > now ? access_log->rate_limit_ms : now) + interval_ms;
    return true;
}

static bool write_unlogged(struct access_log *access_log, struct denial_counter *counter)
{
    if (!write_record(access_log, &counter->latest, counter->unlogged))
        return false;
    if (!is_reverse_lookup(&counter->latest))
        audit_mark_recorded(access_log->audit, counter->unlogged);
    counter->unlogged = 0;
    return true;
}

/* Returns false if the rate limit or a failed write leaves some records for later. */
static bool write_all_unlogged(struct access_log *access_log)
{
    for (size_t i = 0; i < access_log->counter_count; i++, access_log->next_to_merge++) {
        struct denial_counter *counter =
            access_log->counters[access_log->next_to_merge % access_log->counter_count];
        if (counter->unlogged == 0)
            continue;
        if (!take_rate_token(access_log))
            return false;
        if (!write_unlogged(access_log, counter))
            return false;
    }
    return true;
}

static void write_merged(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct access_log *access_log = context;
    if (!write_all_unlogged(access_log))
        evtimer_add(access_log->merge_timer, CLOCK_AFTER(ACCESS_LOG_MERGE_MS));
}

void access_log_init(struct access_log *access_log, struct event_base *base,
                     const struct audit *audit, int supervisor)
{
    *access_log = (struct access_log){.audit = audit, .supervisor = supervisor};
    access_log->merge_timer = memory_checked(evtimer_new(base, write_merged, access_log));
}

static int compare_records(const void *left, const void *right)
{
    const struct access_record *a = left;
    const struct access_record *b = right;
    if (a->port != b->port)
        return a->port - b->port;
    if (a->via != b->via)
        return (int)a->via - (int)b->via;
    if (a->decision.reason != b->decision.reason)
        return (int)a->decision.reason - (int)b->decision.reason;
    return strcmp(a->host, b->host);
}

static struct denial_counter *find_or_add_counter(struct access_log *access_log,
                                                  const struct access_record *record)
{
    struct denial_counter *const *found =
        tfind(record, &access_log->counters_by_key, compare_records);
    if (found)
        return *found;
    const bool is_overflow = record->host == OTHERS || record->host == OTHER_REVERSE_LOOKUPS;
    if (access_log->counter_count >= ACCESS_LOG_MAX_COUNTERS && !is_overflow) {
        access_log->uncounted++;
        return NULL;
    }

    struct denial_counter *counter = memory_zeroed(sizeof *counter);
    counter->latest = *record;
    counter->latest.host = counter->host = memory_string(record->host);
    counter->latest.claimed = counter->latest.client = counter->latest.method =
        counter->latest.path = NULL;
    counter->latest.dns_type = counter->latest.service = counter->latest.program = NULL;
    counter->latest.content = NULL;
    if (record->decision.rule) {
        counter->rule.source = counter->rule_source = memory_string(record->decision.rule->source);
        counter->rule.line = record->decision.rule->line;
        counter->latest.decision.rule = &counter->rule;
    }
    memory_checked(tsearch(counter, &access_log->counters_by_key, compare_records));
    access_log->counters[access_log->counter_count++] = counter;
    return counter;
}

static void count_verdict(const struct access_log *access_log, const struct access_record *record)
{
    struct counters *shared = access_log->shared;
    if (!shared || record->via == VIA_DNS)
        return;
    if (record->via == VIA_REQUEST)
        shared->requests[record->decision.reason]++;
    else
        shared->connections[record->decision.reason]++;
}

bool access_log_allow(struct access_log *access_log, const struct access_record *record)
{
    if (!write_record(access_log, record, 0))
        return false;
    count_verdict(access_log, record);
    if (record->via == VIA_DNS)
        return true;

    if (record->decision.reason == REASON_LEARN) {
        struct denial_counter *counter = find_or_add_counter(access_log, record);
        if (counter)
            counter->count++;
    }
    return true;
}

/* Returns false if the refusal is to be part of a merged record instead. */
static bool write_single(struct access_log *access_log, const struct access_record *record,
                         const struct denial_counter *counter)
{
    if (record->opened)
        return write_record(access_log, record, 0);
    const bool has_details = record->via == VIA_REQUEST || record->client;
    if (counter && counter->count > ACCESS_LOG_SINGLE_RECORDS && !has_details)
        return false;
    if (!take_rate_token(access_log))
        return false;
    return write_record(access_log, record, 0);
}

void access_log_refuse(struct access_log *access_log, const struct access_record *record)
{
    count_verdict(access_log, record);
    const bool is_denial = !is_reverse_lookup(record);
    struct denial_counter *counter = NULL;
    if (is_denial)
        counter = find_or_add_counter(access_log, record);
    if (counter)
        counter->count++;
    const bool written = write_single(access_log, record, counter);
    if (is_denial) {
        audit_count_refusal(access_log->audit);
        audit_mark_recorded(access_log->audit, written);
    }
    if (written)
        return;
    if (!counter) {
        const struct access_record others = {
            .via = record->via,
            .host = is_denial ? OTHERS : OTHER_REVERSE_LOOKUPS,
            .status = record->status,
            .decision = {.reason = record->decision.reason,
                         .address_class = record->decision.address_class},
        };
        counter = find_or_add_counter(access_log, &others);
    }
    counter->latest.id = record->id;
    counter->unlogged++;
    if (!evtimer_pending(access_log->merge_timer, NULL))
        evtimer_add(access_log->merge_timer, CLOCK_AFTER(ACCESS_LOG_MERGE_MS));
}

bool access_log_start_request(struct access_log *access_log, const struct access_record *record)
{
    AUTO_NAMES struct logged_names names = {0};
    const struct audit_request request = request_of(record, &names);
    const struct audit_verdict verdict = verdict_of(&record->decision, 0);
    return check_write(access_log, audit_request_start(access_log->audit, &request, &verdict));
}

void access_log_request(struct access_log *access_log, const struct access_record *record)
{
    count_verdict(access_log, record);
    write_record(access_log, record, 0);
}

void access_log_close(struct access_log *access_log, const struct audit_close *close)
{
    check_write(access_log, audit_close(access_log->audit, close));
}

static void free_counter(void *item)
{
    struct denial_counter *counter = item;
    free(counter->host);
    free(counter->rule_source);
    free(counter);
}

void access_log_finish(struct access_log *access_log)
{
    fcntl(access_log->supervisor, F_SETFL, 0); /* the loop has ended, so sending may block */
    for (size_t i = 0; i < access_log->counter_count; i++) {
        struct denial_counter *counter = access_log->counters[i];
        if (counter->unlogged > 0)
            write_unlogged(access_log, counter);
        const struct message_denials denials = {
            .destination = message_destination(counter->host, counter->latest.port),
            .reason = counter->latest.decision.reason,
            .address_class = counter->latest.decision.address_class,
            .count = counter->count,
            .of_requests = counter->latest.via == VIA_REQUEST,
        };
        if (counter->count > 0)
            message_send(access_log->supervisor,
                         &(struct message){MESSAGE_DENIAL_COUNT, .as.denials = denials}, -1);
    }
    message_send(access_log->supervisor,
                 &(struct message){MESSAGE_FINISHED, .as.finished = {access_log->uncounted}}, -1);
    tdestroy(access_log->counters_by_key, free_counter);
    event_free(access_log->merge_timer);
}
