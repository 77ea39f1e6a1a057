#include "proxy/gate/request.h"

#include "allowlist/request_pattern.h"
#include "common/memory.h"
#include "common/text.h"
#include "proxy/wire/http.h"

#include <sys/param.h>

enum { MAX_LOGGED_PATH = 1024 };

struct pending_request {
    LIST_ENTRY(pending_request) link;
    struct match_request facts; /* points into `storage`; kept for when the rules change */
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

static bool check_authority(struct egress *egress, struct reader authority, bool exactly)
{
    struct reader host;
    struct reader port;
    uint16_t number;
    if (!authority.data)
        return true;
    /* Whatever is not a port makes the whole of it an invalid name. */
    if (host_split_port(authority, &host, &port) &&
        (!host_parse_port(port, &number) || (exactly && number != egress->destination.port)))
        host = authority;
    if (reader_contains(authority, '@'))
        host = reader_of("@"); /* as invalid, but keeps a password out of the log */
    return egress_check_name(egress, host, REASON_HOST_MISMATCH);
}

/* Servers differ on whether the target or the Host field counts, so both must be right. */
static bool check_passage(struct egress *egress, const struct request *request)
{
    const bool exactly = egress->secured || egress_must_inspect(egress);
    if (egress->state == EGRESS_REFUSED)
        return false;
    if (reader_is(request->method, "CONNECT") || request->method.length > HTTP_MAX_METHOD)
        egress_refuse(egress, REASON_PROTOCOL);

    else if (!request->authority.data && !request->host.data && (request->needs_host || exactly) &&
             !egress->destination.host.is_address)
        egress_refuse(egress, REASON_HOST_MISMATCH);
    else
        return check_authority(egress, request->authority, exactly) &&
               check_authority(egress, request->host, exactly);
    return false;
}

static struct pending_request *new_note(struct egress *egress, const struct match_request *request)
{
    /* No rule can judge a longer path, so one byte more gives the same verdict as all of it. */
    const size_t kept = MIN(request->path.length, REQUEST_PATTERN_MAX_CHECKED + 1);
    struct pending_request *note = memory_zeroed(sizeof *note + kept);
    memcpy(note->storage, request->path.data, kept);
    LIST_INSERT_HEAD(&egress->requests, note, link);
    struct reader path = request->path;
    path = reader_item(&path, '#');
    text_escape(request->method.data, request->method.length, note->method, sizeof note->method);
    text_escape(path.data, path.length, note->path, sizeof note->path);
    note->facts =
        (struct match_request){reader_of(note->method), {note->storage, kept}, request->misleading};
    return note;
}

static struct access_record ruling_of(const struct egress *egress,
                                      const struct pending_request *note, struct decision decision,
                                      unsigned status)
{
    return (struct access_record){.id = egress->id,
                                  .via = VIA_REQUEST,
                                  .host = egress->destination.host.text,
                                  .port = egress->destination.port,
                                  .decision = decision,
                                  .method = note->method,
                                  .path = note->path,
                                  .status = status};
}

/* The connection's refusal is what counts, so this record has no status. */
static void refuse_with_passage(struct egress *egress, struct pending_request *note,
                                struct error_page *page)
{
    *page = error_page_for_egress(egress);
    note->reason = egress->reason;
    request_end(egress, note);
}

static void refuse_alone(struct egress *egress, struct pending_request *note,
                         struct decision decision, struct error_page *page)
{
    const struct match_target inspection = egress_inspection(egress);
    *page = error_page_for_request(&inspection, &note->facts, decision);
    const struct access_record record = ruling_of(egress, note, decision, page->status);
    access_log_refuse(&egress->gate->access_log, &record);
    note->logged = true;
    request_end(egress, note);
}

struct pending_request *request_admit(struct egress *egress, const struct request *request,
                                      struct error_page *page)
{
    struct reader target = request->target;
    const struct reader path = reader_item(&target, '?');
    const struct match_request facts = {request->method, path.length ? path : reader_of("/"),
                                        request->misleading};
    struct pending_request *note = new_note(egress, &facts);
    if (!check_passage(egress, request)) {
        refuse_with_passage(egress, note, page);
        return NULL;
    }
    const struct match_target inspection = egress_inspection(egress);
    const struct decision decision = match_decide(&inspection, &facts);
    if (!decision_allows(decision.reason)) {
        refuse_alone(egress, note, decision, page);
        return NULL;
    }
    const struct access_record record = ruling_of(egress, note, decision, 0);
    if (!access_log_start_request(&egress->gate->access_log, &record)) {
        egress_refuse(egress, REASON_LOG_FAILURE);
        refuse_with_passage(egress, note, page);
        return NULL;
    }
    note->reason = egress->reason;
    note->rule_source = decision.rule ? memory_string(decision.rule->source) : NULL;
    note->rule_line = decision.rule ? decision.rule->line : 0;
    return note;
}

/* The answer to TRACE is the request itself. */
bool request_swap(const struct egress *egress, struct pending_request *note, struct reader name,
                  struct reader value, struct buffer *out)
{
    return egress->secured && strcasecmp(note->method, "TRACE") != 0 &&
           strcasecmp(note->method, "TRACK") != 0 &&
           !reader_skip(&(struct reader){name.data, name.length}, ":") &&
           !reader_is(name, "Host") &&
           secrets_swap(egress->gate->secrets, &egress->destination, name, value, &note->swaps,
                        out);
}

void request_log(struct egress *egress, struct pending_request *note, unsigned status)
{
    if (note->logged)
        return;
    note->logged = true;
    const struct rule rule = {.source = note->rule_source, .line = note->rule_line};
    const struct decision decision = {.reason = note->reason, .rule = rule.source ? &rule : NULL};
    const struct access_record record = ruling_of(egress, note, decision, status);
    access_log_request(&egress->gate->access_log, &record);
}

void request_end(struct egress *egress, struct pending_request *note)
{
    request_log(egress, note, 0);
    LIST_REMOVE(note, link);
    free(note->rule_source);
    free(note);
}

void request_end_all(struct egress *egress)
{
    for (struct pending_request *next = LIST_FIRST(&egress->requests); next;) {
        struct pending_request *note = next;
        next = LIST_NEXT(note, link);
        request_end(egress, note);
    }
}

static bool review(struct egress *egress, struct revocation *out)
{
    if (!egress_review(egress, out))
        return false;
    const struct match_target inspection = egress_inspection(egress);
    const struct pending_request *note;
    LIST_FOREACH(note, &egress->requests, link) {
        *out = (struct revocation){.decision = match_decide(&inspection, &note->facts)};
        if (!decision_allows(out->decision.reason))
            return false;
    }
    return true;
}

bool request_review_all(struct egress *egress)
{
    if (!egress_is_stale(egress))
        return true;
    struct revocation revocation;
    if (review(egress, &revocation))
        return true;
    /* The requests were sent already, so the log shows them as allowed before it shows the cut. */
    struct pending_request *note;
    LIST_FOREACH(note, &egress->requests, link)
        request_log(egress, note, 0);
    egress_revoke(egress, &revocation);
    return false;
}
