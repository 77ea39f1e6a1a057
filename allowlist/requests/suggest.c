#include "allowlist/requests/suggest.h"

#include "common/buffer.h"
#include "common/text.h"

#include <ctype.h>

static bool is_safe_to_quote(struct reader text)
{
    for (uint8_t c; reader_u8(&text, &c);) {
        if (!isalnum(c) && !reader_contains(reader_of("/._-~@%+:"), (char)c))
            return false;
    }
    return true;
}

static bool add_quotable(struct buffer *rule, const char *prefix, struct reader text)
{
    buffer_format(rule, "%s%.*s", prefix, (int)text.length, text.data);
    return is_safe_to_quote(text);
}

static bool advise_push(const struct match_request *request, struct buffer *rule)
{
    bool is_safe =
        add_quotable(rule, " push=", operation_repository(request->operation, request->path));
    for (size_t i = 0; i < request->content->ref_count && rule->length < RULE_TEXT_SIZE; i++) {
        const struct ref_update *ref = &request->content->refs[i];
        const bool is_branch = text_starts_with(ref->name, "refs/heads/") &&
                               !text_starts_with(ref->name, "refs/heads/refs/");
        buffer_format(rule, "%s%s", i == 0 ? ":" : ",", ref->is_deletion ? "delete:" : "");
        is_safe &=
            add_quotable(rule, "", reader_of(ref->name + (is_branch ? strlen("refs/heads/") : 0)));
    }
    return is_safe;
}

static bool advise_options(const struct match_request *request, struct buffer *rule)
{
    const struct operation_content *content = request->content;
    if (content && content->ref_count > 0)
        return advise_push(request, rule);
    if (request->operation == OPERATION_LFS_UPLOAD || (content && content->uploads)) {
        const bool is_safe =
            add_quotable(rule, " push=", operation_repository(request->operation, request->path));
        buffer_format(rule, ":BRANCH");
        return is_safe;
    }
    bool is_safe = true;
    if (!content || content->mutations.count == 0) {
        is_safe &= add_quotable(rule, " methods=", request->method);
        is_safe &= add_quotable(rule, " path=", request->path);
        return is_safe;
    }
    for (size_t i = 0; i < content->mutations.count && rule->length < RULE_TEXT_SIZE; i++)
        is_safe &= add_quotable(rule, i == 0 ? " mutations=" : ",",
                                reader_of(content->mutations.items[i]));
    const size_t repositories = content->has_unknown_id ? 0 : content->repositories.count;
    for (size_t i = 0; i < repositories && rule->length < RULE_TEXT_SIZE; i++)
        is_safe &=
            add_quotable(rule, i == 0 ? " repos=" : ",", reader_of(content->repositories.items[i]));
    return is_safe;
}

bool suggest_rule(const struct destination *destination, const struct match_request *request,
                  char out[RULE_TEXT_SIZE])
{
    advice_plain_rule(destination, out);
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, out, strlen(out));
    if (!advise_options(request, &text))
        return false;
    if (!reader_to_string(buffer_bytes(&text), out, RULE_TEXT_SIZE))
        return false;
    AUTO_RULE struct rule rule;
    return rule_parse(reader_of(out), false, &rule, NULL);
}
