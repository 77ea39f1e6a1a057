#include "proxy/gate/request.h"

#include "allowlist/request_pattern.h"
#include "common/memory.h"
#include "common/text.h"
#include "proxy/wire/http.h"

#include <sys/param.h>

enum { MAX_LOGGED_PATH = 1024 };

struct request_note {
    LIST_ENTRY(request_note) link;
    struct inspected_request facts; /* points into `storage`; kept for when the rules change */
    char method[HTTP_MAX_METHOD + 1];
    char path[MAX_LOGGED_PATH];
    enum reason reason;
    char *rule_source; /* a copy, since the policy may change meanwhile */
    unsigned rule_line;
    unsigned swaps;
    bool logged;
    char storage[];
};

bool request_is_override(struct reader field_name)
{
    static const char *const NAMES[] = {"x-http-method-override", "x-http-method",
                                        "x-method-override", "x-original-url", "x-rewrite-url"};
    char name[sizeof "x-http-method-override"];
    if (field_name.length == 0 || (*field_name.data | ' ') != 'x' ||
        !reader_to_string(field_name, name, sizeof name))
        return false;
    for (char *c = name; (c = strchr(c, '_'));) /* CGI cannot tell the two apart */
        *c = '-';
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (strcasecmp(name, NAMES[i]) == 0)
            return true;
    }
    return false;
}

static bool check_authority(struct passage *passage, struct reader authority, bool exactly)
{
    struct reader host;
    struct reader port;
    uint16_t number;
    if (!authority.data)
        return true;
    /* Whatever is not a port makes the whole of it an invalid name. */
    if (host_split_port(authority, &host, &port) &&
        (!host_parse_port(port, &number) || (exactly && number != passage->destination.port)))
        host = authority;
    if (reader_contains(authority, '@'))
        host = reader_of("@"); /* as invalid, but keeps a password out of the log */
    return passage_check_name(passage, host, REASON_HOST_MISMATCH);
}

/* Servers differ on whether the target or the Host field counts, so both must be right. */
static bool check_passage(struct passage *passage, const struct request *request)
{
    const bool exactly = passage->secured || passage_must_inspect(passage);
    if (passage->state == PASSAGE_REFUSED)
        return false;
    if (reader_is(request->method, "CONNECT") || request->method.length > HTTP_MAX_METHOD)
        passage_refuse(passage, REASON_PROTOCOL);

    else if (!request->authority.data && !request->host.data && (request->needs_host || exactly) &&
             !passage->destination.host.is_address)
        passage_refuse(passage, REASON_HOST_MISMATCH);
    else
        return check_authority(passage, request->authority, exactly) &&
               check_authority(passage, request->host, exactly);
    return false;
}

static struct request_note *new_note(struct passage *passage,
                                     const struct inspected_request *request)
{
    /* No rule can judge a longer path, so one byte more gives the same verdict as all of it. */
    const size_t kept = MIN(request->path.length, PATTERN_MAX_JUDGED + 1);
    struct request_note *note = memory_zeroed(sizeof *note + kept);
    memcpy(note->storage, request->path.data, kept);
    LIST_INSERT_HEAD(&passage->requests, note, link);
    struct reader path = request->path;
    path = reader_item(&path, '#');
    text_escape(request->method.data, request->method.length, note->method, sizeof note->method);
    text_escape(path.data, path.length, note->path, sizeof note->path);
    note->facts = (struct inspected_request){
        reader_of(note->method), {note->storage, kept}, request->misleading};
    return note;
}

static struct ruling ruling_of(const struct passage *passage, const struct request_note *note,
                               struct decision decision, unsigned status)
{
    return (struct ruling){.id = passage->id,
                           .via = VIA_REQUEST,
                           .host = passage->destination.host.text,
                           .port = passage->destination.port,
                           .decision = decision,
                           .method = note->method,
                           .path = note->path,
                           .status = status};
}

/* The connection's refusal is what counts, so this record has no status. */
static void refuse_with_passage(struct passage *passage, struct request_note *note,
                                struct denial *denial)
{
    *denial = denial_of_passage(passage);
    note->reason = passage->reason;
    request_end(passage, note);
}

static void refuse_alone(struct passage *passage, struct request_note *note,
                         struct decision decision, struct denial *denial)
{
    const struct inspection inspection = passage_inspection(passage);
    *denial = denial_of_request(&inspection, &note->facts, decision);
    const struct ruling ruling = ruling_of(passage, note, decision, denial->status);
    ledger_refuse(&passage->gate->ledger, &ruling);
    note->logged = true;
    request_end(passage, note);
}

struct request_note *request_admit(struct passage *passage, const struct request *request,
                                   struct denial *denial)
{
    struct reader target = request->target;
    const struct reader path = reader_item(&target, '?');
    const struct inspected_request facts = {request->method, path.length ? path : reader_of("/"),
                                            request->misleading};
    struct request_note *note = new_note(passage, &facts);
    if (!check_passage(passage, request)) {
        refuse_with_passage(passage, note, denial);
        return NULL;
    }
    const struct inspection inspection = passage_inspection(passage);
    const struct decision decision = inspection_decide(&inspection, &facts);
    if (!decision_allows(decision.reason)) {
        refuse_alone(passage, note, decision, denial);
        return NULL;
    }
    const struct ruling ruling = ruling_of(passage, note, decision, 0);
    if (!ledger_start_request(&passage->gate->ledger, &ruling)) {
        passage_refuse(passage, REASON_LOG_FAILURE);
        refuse_with_passage(passage, note, denial);
        return NULL;
    }
    note->reason = passage->reason;
    note->rule_source = decision.rule ? memory_string(decision.rule->source) : NULL;
    note->rule_line = decision.rule ? decision.rule->line : 0;
    return note;
}

/* The answer to TRACE is the request itself. */
bool request_swap(const struct passage *passage, struct request_note *note, struct reader name,
                  struct reader value, struct buffer *out)
{
    return passage->secured && strcasecmp(note->method, "TRACE") != 0 &&
           strcasecmp(note->method, "TRACK") != 0 &&
           !reader_skip(&(struct reader){name.data, name.length}, ":") &&
           !reader_is(name, "Host") &&
           secrets_swap(passage->gate->secrets, &passage->destination, name, value, &note->swaps,
                        out);
}

void request_log(struct passage *passage, struct request_note *note, unsigned status)
{
    if (note->logged)
        return;
    note->logged = true;
    const struct rule rule = {.source = note->rule_source, .line = note->rule_line};
    const struct decision decision = {.reason = note->reason, .rule = rule.source ? &rule : NULL};
    const struct ruling ruling = ruling_of(passage, note, decision, status);
    ledger_request(&passage->gate->ledger, &ruling);
}

void request_end(struct passage *passage, struct request_note *note)
{
    request_log(passage, note, 0);
    LIST_REMOVE(note, link);
    free(note->rule_source);
    free(note);
}

void request_end_all(struct passage *passage)
{
    for (struct request_note *next = LIST_FIRST(&passage->requests); next;) {
        struct request_note *note = next;
        next = LIST_NEXT(note, link);
        request_end(passage, note);
    }
}

static bool review(struct passage *passage, struct revocation *out)
{
    if (!passage_review(passage, out))
        return false;
    const struct inspection inspection = passage_inspection(passage);
    const struct request_note *note;
    LIST_FOREACH(note, &passage->requests, link) {
        *out = (struct revocation){.decision = inspection_decide(&inspection, &note->facts)};
        if (!decision_allows(out->decision.reason))
            return false;
    }
    return true;
}

bool request_review_all(struct passage *passage)
{
    if (!passage_is_stale(passage))
        return true;
    struct revocation revocation;
    if (review(passage, &revocation))
        return true;
    /* The requests were sent already, so the log shows them as allowed before it shows the cut. */
    struct request_note *note;
    LIST_FOREACH(note, &passage->requests, link)
        request_log(passage, note, 0);
    passage_revoke(passage, &revocation);
    return false;
}
