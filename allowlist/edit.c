#include "allowlist/edit.h"

#include "allowlist/file.h"

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

/* Copies the lines that stay, and adds to `found` each rule of the edit that the text has. */
static void copy_lines(struct reader text, const struct edit *edit, struct buffer *out,
                       struct strings *found)
{
    if (reader_skip(&text, BYTE_ORDER_MARK))
        buffer_add(out, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK));
    while (text.length > 0) {
        const struct reader line = file_next_line(&text);
        AUTO_RULE struct rule rule;
        char canonical[RULE_TEXT_SIZE];
        rule_parse(line, false, &rule, NULL);
        rule_format(&rule, canonical);
        const bool is_listed = memory_strings_have(&edit->rules, canonical);
        if (is_listed && !memory_strings_have(found, canonical))
            memory_strings_add(found, canonical);
        if (!is_listed || !edit->remove)
            buffer_add(out, line.data, (size_t)(text.data - line.data));
    }
}

static void append_line(struct buffer *text, const char *line, const char *ending)
{
    struct reader bytes = buffer_bytes(text);
    reader_skip(&bytes, BYTE_ORDER_MARK);
    const bool lacks_ending =
        bytes.length > 0 && !reader_contains(reader_of("\r\n"), bytes.data[bytes.length - 1]);
    buffer_format(text, "%s%s%s", lacks_ending ? ending : "", line, ending);
}

bool edit_apply(struct reader before, struct buffer *after, void *context, struct error *error)
{
    struct edit *edit = context;
    AUTO_POLICY struct policy *policy = policy_new();
    if (!file_add_text(policy, before, edit->source, error))
        return false;
    AUTO_STRINGS struct strings found = {0};
    copy_lines(before, edit, after, edit->remove ? &edit->changed : &found);
    for (size_t i = 0; i < edit->rules.count; i++) {
        const char *rule = edit->rules.items[i];
        if (memory_strings_have(&found, rule) || memory_strings_have(&edit->changed, rule))
            continue;
        if (edit->remove) {
            edit->rule_not_found = true;
            return error_set(error,
                             "%s has no line '%s', so nothing was removed.\nTo see the rules and "
                             "their sources: sbx-net list",
                             edit->source, rule);
        }
        if (!file_add_line(policy, reader_of(rule), edit->source, 0, error))
            return false;
        append_line(after, rule, file_line_ending(before));
        memory_strings_add(&edit->changed, rule);
    }
    return true;
}

void edit_free(struct edit *edit)
{
    memory_strings_free(&edit->rules);
    memory_strings_free(&edit->changed);
}
