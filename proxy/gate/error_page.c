#include "proxy/gate/error_page.h"

#include "common/text.h"

#include <errno.h>

enum { MAX_NAMED_RULES = 8, MAX_SHOWN_REQUEST = 256 };

static void add_remedy(const char *rule, struct buffer *body)
{
    char command[ADVICE_TEXT_SIZE];
    advice_command(rule, command);
    buffer_format(body, "To allow it, run this outside the sandbox:\n  %s\n", command);
}

struct denial denial_of_passage(const struct passage *passage)
{
    char target[DESTINATION_TEXT_SIZE];
    host_format_destination(&passage->destination, target);
    if (passage->state != PASSAGE_REFUSED) {
        struct denial denial = {passage->dial_error == ETIMEDOUT ? DENIAL_TIMEOUT
                                                                 : DENIAL_BAD_GATEWAY,
                                "unreachable",
                                {0}};
        buffer_format(&denial.body, "sbx-net allows %s, but cannot reach it: %s.\n", target,
                      passage->failure);
        return denial;
    }
    const struct refusal refusal = {passage->destination, passage->reason, passage->guard, false};
    struct denial denial = {DENIAL_FORBIDDEN, decision_reason_name(passage->reason), {0}};
    char text[ADVICE_TEXT_SIZE];
    advice_cause(&refusal, text);
    buffer_format(&denial.body, "sbx-net refused %s: %s.\n", *target ? target : "this request",
                  text);
    if (advice_rule(&refusal, text))
        add_remedy(text, &denial.body);
    if (passage->reason == REASON_PROTOCOL && !*target)
        denial.status = DENIAL_BAD_REQUEST;
    if (passage->reason == REASON_BAD_CERTIFICATE) {
        denial.status = DENIAL_BAD_GATEWAY;
        buffer_format(&denial.body, "The fault: %s.\n", passage->failure);
    }
    return denial;
}

static void name_rule(const struct rule *rule, struct buffer *body)
{
    char text[RULE_TEXT_SIZE];
    rule_format(rule, text);
    buffer_format(body, "  rule: %s  (%s:%u)\n", text, rule->source, rule->line);
}

struct listing {
    struct buffer *body;
    size_t count;
};

static void name_if_restricting(const struct rule *rule, void *context)
{
    struct listing *listing = context;
    if (!rule->deny && rule_restricts(rule) && listing->count++ < MAX_NAMED_RULES)
        name_rule(rule, listing->body);
}

struct denial denial_of_request(const struct inspection *inspection,
                                const struct inspected_request *request, struct decision decision)
{
    struct denial denial = {DENIAL_FORBIDDEN, decision_reason_name(decision.reason), {0}};
    char target[DESTINATION_TEXT_SIZE];
    char path[MAX_SHOWN_REQUEST];
    char text[ADVICE_TEXT_SIZE];
    host_format_destination(inspection->destination, target);
    text_escape(request->path.data, request->path.length, path, sizeof path);
    advice_cause(&(struct refusal){.reason = decision.reason, .of_request = true}, text);
    buffer_format(&denial.body, "sbx-net refused %.*s %s on %s: %s.\n", (int)request->method.length,
                  request->method.data, path, target, text);
    if (decision.reason != REASON_RESTRICTED) {
        name_rule(decision.rule, &denial.body);
        return denial;
    }
    inspection_visit(inspection, name_if_restricting, &(struct listing){&denial.body, 0});
    if (inspection_advise(inspection->destination, request, text))
        add_remedy(text, &denial.body);
    return denial;
}

void denial_write(const struct denial *denial, struct buffer *out)
{
    const char *phrase = denial->status == DENIAL_BAD_REQUEST ? "Bad Request"
                         : denial->status == DENIAL_FORBIDDEN ? "Forbidden"
                         : denial->status == DENIAL_TIMEOUT   ? "Gateway Timeout"
                                                              : "Bad Gateway";
    buffer_format(out,
                  "HTTP/1.1 %d %s\r\nX-Proxy-Error: %s\r\nContent-Type: text/plain\r\n"
                  "X-Content-Type-Options: nosniff\r\nContent-Length: %zu\r\n"
                  "Connection: close\r\n\r\n",
                  denial->status, phrase, denial->cause, denial->body.length);
    buffer_add(out, denial->body.memory, denial->body.length);
}

void denial_free(struct denial *denial)
{
    buffer_free(&denial->body);
}
