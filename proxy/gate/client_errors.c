#include "proxy/gate/client_errors.h"

#include "allowlist/requests/suggest.h"
#include "audit/record.h"

/* A rule is worked out for only this many refs of a push. */
enum { MAX_EXPLAINED_REFS = 100 };

static char *explain_ref(const struct match_target *target, const struct match_request *push,
                         size_t index)
{
    if (index >= MAX_EXPLAINED_REFS || push->content->is_invalid)
        return memory_string("sbx-net refused this push");
    struct match_request alone = *push;
    alone.content =
        &(struct operation_content){.refs = &push->content->refs[index], .ref_count = 1};
    const enum reason reason = match_decide(target, &alone).reason;
    if (decision_allows(reason))
        return memory_string("sbx-net refused another ref of this push");
    char rule[RULE_TEXT_SIZE];
    char text[ADVICE_TEXT_SIZE];
    const bool has_rule = suggest_rule(target->destination, &alone, rule);
    if (reason == REASON_RESTRICTED && has_rule) {
        advice_command(rule, text);
        return memory_format("no rule allows it; outside the sandbox, run: %s", text);
    }
    advice_cause(&(struct refusal){.reason = reason, .of_request = true}, text);
    return memory_format("sbx-net: %s", text);
}

/* git shows a report only if it has the status 200, and comes after the whole pack was sent. */
static void report_to_git(struct error_page *page, const struct match_target *target,
                          const struct match_request *request, const struct content *content)
{
    AUTO_BUFFER struct buffer report = {0};
    for (size_t i = 0; i < content->parsed.ref_count; i++) {
        AUTO_FREE char *why = explain_ref(target, request, i);
        git_push_add_rejection(&report, content->parsed.refs[i].name, why);
    }
    AUTO_BUFFER struct buffer message = page->body;
    page->body = (struct buffer){0};
    git_push_write_response(&content->push, buffer_bytes(&report), buffer_bytes(&message),
                            &page->body);
    page->status = ERROR_PAGE_OK;
    page->content_type = "application/x-git-receive-pack-result";
}

static void wrap_in_json(struct error_page *page, const char *content_type)
{
    AUTO_BUFFER struct buffer message = page->body;
    buffer_add(&message, "", 1);
    page->body = (struct buffer){0};
    record_text(&page->body, "message", buffer_bytes(&message).data);
    record_end(&page->body);
    page->content_type = content_type;
}

void client_errors_adapt(struct error_page *page, const struct match_target *target,
                         const struct match_request *request, const struct content *content,
                         bool accepts_json)
{
    if (content && content->problem)
        buffer_format(&page->body, "The fault: %s.\n", content->problem);
    if (content && content->push.wants_report)
        report_to_git(page, target, request, content);
    else if (request->operation == OPERATION_LFS_BATCH ||
             request->operation == OPERATION_LFS_UPLOAD)
        wrap_in_json(page, "application/vnd.git-lfs+json");
    else if (request->operation == OPERATION_GRAPHQL || accepts_json)
        wrap_in_json(page, "application/json");
}
