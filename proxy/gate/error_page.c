#include "proxy/gate/error_page.h"
#include "allowlist/requests/suggest.h"

#include "common/text.h"

#include <errno.h>

enum { MAX_LISTED_RULES = 8, MAX_SHOWN_REQUEST = 256 };

static const char PLAIN_TEXT[] = "text/plain";

static void add_remedy(const char *rule, struct buffer *body)
{
    char command[ADVICE_TEXT_SIZE];
    advice_command(rule, command);
    buffer_format(body, "To allow it, run this outside the sandbox:\n  %s\n", command);
}

static void add_strict_remedies(const struct destination *destination, struct buffer *body)
{
    char rule[RULE_TEXT_SIZE];
    char command[ADVICE_TEXT_SIZE];
    advice_read_only_rule(destination, rule);
    add_remedy(rule, body);
    advice_plain_rule(destination, rule);
    advice_command(rule, command);
    buffer_format(body, "Or instead, to let it take uploads too:\n  %s\n", command);
}

struct error_page error_page_for_egress(const struct egress *egress)
{
    char target[DESTINATION_TEXT_SIZE];
    host_format_destination(&egress->destination, target);
    if (egress->state != EGRESS_REFUSED) {
        const enum error_page_status status =
            egress->dial_error == ETIMEDOUT ? ERROR_PAGE_TIMEOUT : ERROR_PAGE_BAD_GATEWAY;
        struct error_page page = {status, "unreachable", PLAIN_TEXT, {0}};
        buffer_format(&page.body, "sbx-net allows %s, but cannot reach it: %s.\n", target,
                      egress->failure);
        return page;
    }
    const struct refusal refusal = {egress->destination, egress->reason, egress->address_class,
                                    false};
    struct error_page page = {
        ERROR_PAGE_FORBIDDEN, decision_reason_name(egress->reason), PLAIN_TEXT, {0}};
    char text[ADVICE_TEXT_SIZE];
    advice_cause(&refusal, text);
    buffer_format(&page.body, "sbx-net refused %s: %s.\n", *target ? target : "this request", text);
    if (egress->gate->is_strict && advice_is_unlisted(egress->reason))
        add_strict_remedies(&egress->destination, &page.body);
    else if (advice_rule(&refusal, text))
        add_remedy(text, &page.body);
    if (egress->reason == REASON_PROTOCOL && !*target)
        page.status = ERROR_PAGE_BAD_REQUEST;
    if (egress->reason == REASON_BAD_CERTIFICATE) {
        page.status = ERROR_PAGE_BAD_GATEWAY;
        buffer_format(&page.body, "The fault: %s.\n", egress->failure);
    }
    return page;
}

static void add_rule(const struct rule *rule, struct buffer *body)
{
    char text[RULE_TEXT_SIZE];
    rule_format(rule, text);
    buffer_format(body, "  rule: %s  (%s:%u)\n", text, rule->source, rule->line);
}

struct listing {
    struct buffer *body;
    size_t count;
};

static void add_rule_if_restricting(const struct rule *rule, void *context)
{
    struct listing *listing = context;
    if (rule->deny || !rule_restricts(rule))
        return;
    if (listing->count++ < MAX_LISTED_RULES)
        add_rule(rule, listing->body);
}

struct error_page error_page_for_request(const struct match_target *match,
                                         const struct match_request *request,
                                         struct decision decision)
{
    struct error_page page = {
        ERROR_PAGE_FORBIDDEN, decision_reason_name(decision.reason), PLAIN_TEXT, {0}};
    char target[DESTINATION_TEXT_SIZE];
    char path[MAX_SHOWN_REQUEST];
    char text[ADVICE_TEXT_SIZE];
    host_format_destination(match->destination, target);
    text_escape(request->path.data, request->path.length, path, sizeof path);
    advice_cause(&(struct refusal){.reason = decision.reason, .of_request = true}, text);
    if (decision.reason == REASON_RESTRICTED && request->content &&
        request->content->mutations.count > 0)
        text_copy(text, sizeof text, "no rule allows that mutation, or not in that repository");
    buffer_format(&page.body, "sbx-net refused %.*s %s on %s: %s.\n", (int)request->method.length,
                  request->method.data, path, target, text);
    if (decision.reason != REASON_RESTRICTED) {
        if (decision.rule)
            add_rule(decision.rule, &page.body);
        return page;
    }
    match_visit(match, add_rule_if_restricting, &(struct listing){&page.body, 0});
    if (suggest_rule(match->destination, request, text))
        add_remedy(text, &page.body);
    return page;
}

static const char *status_phrase(enum error_page_status status)
{
    switch (status) {
    case ERROR_PAGE_OK:
        return "OK";
    case ERROR_PAGE_BAD_REQUEST:
        return "Bad Request";
    case ERROR_PAGE_FORBIDDEN:
        return "Forbidden";
    case ERROR_PAGE_TIMEOUT:
        return "Gateway Timeout";
    case ERROR_PAGE_BAD_GATEWAY:
        break;
    }
    return "Bad Gateway";
}

void error_page_write(const struct error_page *page, struct buffer *out)
{
    buffer_format(out,
                  "HTTP/1.1 %d %s\r\nX-Proxy-Error: %s\r\nContent-Type: %s\r\n"
                  "X-Content-Type-Options: nosniff\r\nContent-Length: %zu\r\n"
                  "Connection: close\r\n\r\n",
                  page->status, status_phrase(page->status), page->cause, page->content_type,
                  page->body.length);
    buffer_add(out, page->body.memory, page->body.length);
}

void error_page_free(struct error_page *page)
{
    buffer_free(&page->body);
}
