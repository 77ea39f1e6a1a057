#include "proxy/gate/request.h"

#include "allowlist/request_pattern.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include "proxy/gate/client_errors.h"
#include "proxy/gate/token_refresh.h"
#include "proxy/inspect/foreign_key.h"
#include "proxy/wire/http.h"

#include <ctype.h>
#include <sys/param.h>

enum { MAX_LOGGED_PATH = 1024, REPEATED = 2, STATUS_OK = 200 };

struct pending_request {
    LIST_ENTRY(pending_request) link;
    struct match_request match_request; /* points into `storage`; kept for when the rules change */
    char method[HTTP_MAX_METHOD + 1];
    char path[MAX_LOGGED_PATH];
    enum reason reason;
    char *rule_source; /* a copy, since the policy may be replaced */
    unsigned rule_line;
    unsigned swaps;
    bool logged;
    bool accepts_json;
    struct content *content; /* NULL unless the request is or was held */
    int64_t held_until_ms;   /* 0 unless the request is held */
    char storage[];
};

/* Compares the names of fields as CGI does, which treats '_' and '-' alike. */
static bool is_named(struct reader name, const char *wanted)
{
    if (name.length != strlen(wanted))
        return false;
    for (size_t i = 0; i < name.length; i++) {
        if ((name.data[i] == '_' ? '-' : tolower((unsigned char)name.data[i])) != wanted[i])
            return false;
    }
    return true;
}

/* Tells whether a field by this name makes some servers use another method or path. */
static bool is_override(struct reader name)
{
    static const char *const NAMES[] = {"x-http-method-override", "x-http-method",
                                        "x-method-override", "x-original-url", "x-rewrite-url"};
    if (!reader_starts_with(name, "x"))
        return false;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (is_named(name, NAMES[i]))
            return true;
    }
    return false;
}

/* A field that only some servers would see counts as repeated, and so has no one value. */
static unsigned weight_of(struct reader name)
{
    return reader_contains(name, '_') ? REPEATED : 1;
}

void request_note_field(struct request *request, struct reader name, struct reader value)
{
    request->ambiguous |= is_override(name);
    request->expects_continue |= reader_is(name, "Expect") && reader_is(value, "100-continue");
    if (reader_is(name, "Accept")) {
        request->accepts_json |= memmem(value.data, value.length, "json", strlen("json")) != NULL;
    } else if (is_named(name, "content-type")) {
        request->content_type = value;
        request->content_type_count += weight_of(name);
    } else if (is_named(name, "content-encoding")) {
        request->content_encoding = value;
        request->content_encoding_count += weight_of(name);
    } else if (reader_is(name, "Connection")) {
        /* A gateway drops the fields that are listed here. */
        while (value.length > 0) {
            const struct reader listed = reader_trimmed(reader_item(&value, ','));
            if (reader_starts_with(listed, "Content-"))
                request->content_type_count += REPEATED;
        }
    }
}

static struct match_request classify(const struct request *request)
{
    struct reader query = request->target;
    const struct reader path = reader_item(&query, '?');
    struct match_request result = {.method = request->method,
                                   .path = path.length ? path : reader_of("/"),
                                   .ambiguous = request->ambiguous};
    /* Servers cut a target at a '#', or do not. */
    if (request->wants_upgrade || reader_contains(path, '#'))
        return result;
    result.operation = operation_classify(&(struct operation_head){
        .method = result.method,
        .path = result.path,
        .query = query,
        .content_type = request->content_type_count == 1 ? request->content_type : reader_of(""),
        .has_body = request->has_body});
    return result;
}

static bool is_acceptable_port(const struct egress *egress, struct reader port, bool strict)
{
    uint16_t number;
    if (!host_parse_port(port, &number))
        return false;
    return !strict || number == egress->destination.port;
}

static bool check_authority(struct egress *egress, struct reader authority, bool strict)
{
    struct reader host;
    struct reader port;
    if (!authority.data)
        return true;
    /* With a bad port, the whole authority is checked as the name, and so is refused. */
    const bool has_port = host_split_port(authority, &host, &port);
    if (has_port && !is_acceptable_port(egress, port, strict))
        host = authority;
    if (reader_contains(authority, '@'))
        host = reader_of("@"); /* also invalid, but keeps a password out of the log */
    return egress_check_name(egress, host, REASON_HOST_MISMATCH);
}

/* Servers differ on whether the target or the Host field counts, so both must be right. */
static bool check_against_egress(struct egress *egress, const struct request *request)
{
    const bool strict = egress->tls_verified || egress_must_inspect(egress);
    if (egress->state == EGRESS_REFUSED)
        return false;
    if (reader_is(request->method, "CONNECT") || request->method.length > HTTP_MAX_METHOD) {
        egress_refuse(egress, REASON_PROTOCOL);
        return false;
    }
    if (egress->is_loopback)
        return true;
    if (!request->authority.data && !request->host.data && (request->needs_host || strict) &&
        !egress->destination.host.is_address) {
        egress_refuse(egress, REASON_HOST_MISMATCH);
        return false;
    }
    if (!check_authority(egress, request->authority, strict))
        return false;
    return check_authority(egress, request->host, strict);
}

static struct pending_request *new_pending(struct egress *egress,
                                           const struct match_request *request)
{
    /* No rule can match a longer path, so one extra byte gives the same verdict as the whole. */
    const size_t kept = MIN(request->path.length, REQUEST_PATTERN_MAX_CHECKED + 1);
    struct pending_request *pending = memory_zeroed(sizeof *pending + kept);
    memcpy(pending->storage, request->path.data, kept);
    LIST_INSERT_HEAD(&egress->requests, pending, link);
    struct reader path = request->path;
    path = reader_item(&path, '#');
    text_escape(request->method.data, request->method.length, pending->method,
                sizeof pending->method);
    text_escape(path.data, path.length, pending->path, sizeof pending->path);
    pending->match_request = (struct match_request){.method = reader_of(pending->method),
                                                    .path = {pending->storage, kept},
                                                    .ambiguous = request->ambiguous,
                                                    .operation = request->operation};
    return pending;
}

static struct access_record make_record(const struct egress *egress,
                                        const struct pending_request *pending,
                                        struct decision decision, unsigned status)
{
    return (struct access_record){.id = egress->id,
                                  .via = VIA_REQUEST,
                                  .host = egress->destination.host.text,
                                  .port = egress->destination.port,
                                  .decision = decision,
                                  .method = pending->method,
                                  .path = pending->path,
                                  .content = pending->match_request.content,
                                  .status = status};
}

/* The refusal is counted for the connection, so the request's record has no status. */
static void refuse_with_egress(struct egress *egress, struct pending_request *pending,
                               struct error_page *page)
{
    *page = error_page_for_egress(egress);
    pending->reason = egress->reason;
    request_end(egress, pending);
}

static void refuse_request_only(struct egress *egress, struct pending_request *pending,
                                struct decision decision, struct error_page *page)
{
    const struct match_target match = egress_match_target(egress);
    *page = error_page_for_request(&match, &pending->match_request, decision);
    if (pending->content || decision.reason == REASON_FOREIGN_KEY ||
        (decision.rule && decision.rule->read_only))
        client_errors_adapt(page, &match, &pending->match_request, pending->content,
                            pending->accepts_json);
    const struct access_record record = make_record(egress, pending, decision, page->status);
    access_log_refuse(&egress->gate->access_log, &record);
    pending->logged = true;
    request_end(egress, pending);
}

static struct pending_request *decide(struct egress *egress, struct pending_request *pending,
                                      struct error_page *page)
{
    const struct match_target match = egress_match_target(egress);
    const struct decision decision = egress->is_loopback
                                         ? (struct decision){.reason = REASON_RULE}
                                         : match_decide(&match, &pending->match_request);
    if (!decision_allows(decision.reason)) {
        refuse_request_only(egress, pending, decision, page);
        return NULL;
    }
    const struct access_record record = make_record(egress, pending, decision, 0);
    if (!access_log_start_request(&egress->gate->access_log, &record)) {
        egress_refuse(egress, REASON_LOG_FAILURE);
        refuse_with_egress(egress, pending, page);
        return NULL;
    }
    pending->reason = egress->reason;
    if (decision.rule) {
        pending->rule_source = memory_string(decision.rule->source);
        pending->rule_line = decision.rule->line;
    }
    return pending;
}

static enum content_encoding encoding_of(const struct request *request)
{
    if (request->content_encoding_count == 0)
        return CONTENT_PLAIN;
    if (request->content_encoding_count == 1 && reader_is(request->content_encoding, "gzip"))
        return CONTENT_GZIP;
    return CONTENT_UNKNOWN_ENCODING;
}

static void hold(struct pending_request *pending, const struct request *request)
{
    pending->content = memory_zeroed(sizeof *pending->content);
    *pending->content = (struct content){.kind = pending->match_request.operation,
                                         .encoding = encoding_of(request),
                                         .path = pending->match_request.path};
    pending->held_until_ms = clock_ms() + REQUEST_MAX_HOLD_MS;
    pending->reason = REASON_PROTOCOL; /* for the log, if the request ends while it is held */
}

/* TRACE and TRACK get no secrets, because their response repeats the request. */
static bool gets_secrets(const struct egress *egress, const struct pending_request *pending)
{
    return egress->tls_verified && !egress->is_loopback &&
           strcasecmp(pending->method, "TRACE") != 0 && strcasecmp(pending->method, "TRACK") != 0;
}

bool request_refuses_foreign_keys(const struct egress *egress)
{
    return !egress->is_loopback &&
           foreign_key_applies(egress->gate->secrets, &egress->destination.host);
}

static bool has_foreign_key(const struct egress *egress, const struct pending_request *pending,
                            const struct request *request)
{
    if (!request_refuses_foreign_keys(egress))
        return false;
    struct foreign_key_check check = {egress->gate->secrets, &egress->destination,
                                      gets_secrets(egress, pending), 0};
    struct reader name;
    struct reader value;
    for (struct reader fields = request->fields; request->next_field(&fields, &name, &value);) {
        if (foreign_key_in_field(&check, name, value))
            return true;
    }
    return foreign_key_in_target(&check, request->target);
}

struct pending_request *request_admit(struct egress *egress, const struct request *request,
                                      struct error_page *page)
{
    const struct match_request match_request = classify(request);
    struct pending_request *pending = new_pending(egress, &match_request);
    pending->accepts_json = request->accepts_json;
    if (!check_against_egress(egress, request)) {
        refuse_with_egress(egress, pending, page);
        return NULL;
    }
    if (!egress->is_loopback)
        secrets_note_target(egress->gate->secrets, request->target);
    if (has_foreign_key(egress, pending, request)) {
        refuse_request_only(egress, pending, (struct decision){.reason = REASON_FOREIGN_KEY}, page);
        return NULL;
    }
    const struct match_target match = egress_match_target(egress);
    const bool is_refresh = request->has_body && encoding_of(request) == CONTENT_PLAIN &&
                            token_refresh_applies(egress, request->method, request->target);
    if (egress->is_loopback || !(is_refresh || match_needs_content(&match, &match_request)))
        return decide(egress, pending, page);
    hold(pending, request);
    pending->content->is_token_request = is_refresh;
    return pending;
}

bool request_is_held(const struct pending_request *pending)
{
    return pending->held_until_ms != 0;
}

/* Its answer would be refused as a key, and the server might end the user's login in giving it. */
static bool is_foreign_token_request(const struct egress *egress, const struct content *content)
{
    return content->is_token_request && !content->refreshes_own_login &&
           request_refuses_foreign_keys(egress);
}

struct pending_request *request_read_body(struct egress *egress, struct pending_request *pending,
                                          struct reader body, enum content_extent extent,
                                          struct error_page *page)
{
    if (egress->state == EGRESS_REFUSED) {
        refuse_with_egress(egress, pending, page);
        return NULL;
    }
    if (extent == CONTENT_PARTIAL && clock_ms() >= pending->held_until_ms)
        extent = CONTENT_CUT_OFF;
    if (!content_read_body(egress, pending->content, body, extent))
        return pending;
    pending->held_until_ms = 0;
    if (is_foreign_token_request(egress, pending->content)) {
        refuse_request_only(egress, pending, (struct decision){.reason = REASON_FOREIGN_KEY}, page);
        return NULL;
    }
    pending->match_request.content = &pending->content->parsed;
    pending = decide(egress, pending, page);
    if (pending)
        content_choose_watch(egress, pending->content);
    return pending;
}

int64_t request_hold_deadline(const struct egress *egress)
{
    int64_t first = 0;
    const struct pending_request *pending;
    LIST_FOREACH(pending, &egress->requests, link) {
        if (request_is_held(pending) && (first == 0 || pending->held_until_ms < first))
            first = pending->held_until_ms;
    }
    return first;
}

size_t request_content_memory(const struct egress *egress)
{
    size_t size = 0;
    const struct pending_request *pending;
    LIST_FOREACH(pending, &egress->requests, link) {
        if (pending->content)
            size += pending->content->memory + pending->content->response.capacity;
    }
    return size;
}

/* The proxy has answered Expect itself, and cannot read a compressed response. */
bool request_drops_field(const struct pending_request *pending, struct reader name)
{
    if (!pending->content)
        return false;
    return reader_is(name, "Expect") ||
           (request_watches_response(pending) && reader_is(name, "Accept-Encoding"));
}

bool request_watches_response(const struct pending_request *pending)
{
    return pending->content && pending->content->watches_response;
}

void request_watch(struct egress *egress, struct pending_request *pending, struct reader bytes)
{
    if (request_watches_response(pending))
        content_watch(egress, pending->content, bytes);
}

bool request_swap(const struct egress *egress, struct pending_request *pending, struct reader name,
                  struct reader value, struct buffer *out)
{
    if (!gets_secrets(egress, pending))
        return false;
    const bool is_pseudo_header = name.length > 0 && *name.data == ':';
    if (is_pseudo_header || reader_is(name, "Host"))
        return false;
    return secrets_swap(egress->gate->secrets, &egress->destination, name, value, &pending->swaps,
                        out);
}

void request_log(struct egress *egress, struct pending_request *pending, unsigned status)
{
    if (pending->logged)
        return;
    pending->logged = true;
    if (pending->content && status != STATUS_OK)
        pending->content->watches_response = false;
    const struct rule rule = {.source = pending->rule_source, .line = pending->rule_line};
    const struct decision decision = {.reason = pending->reason,
                                      .rule = rule.source ? &rule : NULL};
    const struct access_record record = make_record(egress, pending, decision, status);
    access_log_request(&egress->gate->access_log, &record);
}

void request_end(struct egress *egress, struct pending_request *pending)
{
    request_log(egress, pending, 0);
    LIST_REMOVE(pending, link);
    content_delete(pending->content);
    free(pending->rule_source);
    free(pending);
}

void request_end_all(struct egress *egress)
{
    for (struct pending_request *next = LIST_FIRST(&egress->requests); next;) {
        struct pending_request *pending = next;
        next = LIST_NEXT(pending, link);
        request_end(egress, pending);
    }
}

static bool recheck(struct egress *egress, struct revocation *out)
{
    if (!egress_recheck(egress, out))
        return false;
    const struct match_target match = egress_match_target(egress);
    const struct pending_request *pending;
    LIST_FOREACH(pending, &egress->requests, link) {
        if (request_is_held(pending))
            continue;
        *out = (struct revocation){.decision = match_decide(&match, &pending->match_request)};
        if (!decision_allows(out->decision.reason))
            return false;
    }
    return true;
}

bool request_recheck_all(struct egress *egress)
{
    if (!egress_is_stale(egress))
        return true;
    struct revocation revocation;
    if (recheck(egress, &revocation))
        return true;
    /* The requests were sent already, so they are logged as allowed before the revocation. */
    struct pending_request *pending;
    LIST_FOREACH(pending, &egress->requests, link)
        request_log(egress, pending, 0);
    egress_revoke(egress, &revocation);
    return false;
}
