#include "launcher/log/suggest.h"

#include "allowlist/advice.h"
#include "common/text.h"

static bool has_reason(const struct log_entry *entry, enum reason reason)
{
    return strcmp(scan_text(entry->record, "reason"), decision_reason_name(reason)) == 0;
}

/* What the user declined is left out, and so is a look-up that was let through. */
static bool find_need(const struct log_entry *entry, struct refusal *out)
{
    *out = (struct refusal){.destination.port = entry->port, .reason = REASON_NOT_LISTED};
    const bool connects = strcmp(entry->event, "connect") == 0;
    if (!host_parse(reader_of(entry->host), &out->destination.host, NULL) ||
        !(connects || (strcmp(entry->event, "dns") == 0 && entry->denied &&
                       !text_ends_with(entry->host, ".arpa"))))
        return false;
    if (strcmp(scan_text(entry->record, "guard"), guard_name(GUARD_PRIVATE)) == 0) {
        out->reason = REASON_GUARDED_ADDRESS;
        out->guard = GUARD_PRIVATE;
        return true;
    }
    /* An answer that was saved has its rule already. */
    return has_reason(entry, REASON_NOT_LISTED) || has_reason(entry, REASON_APPROVAL_TIMEOUT) ||
           has_reason(entry, REASON_LEARN) ||
           (has_reason(entry, REASON_APPROVED) && !*scan_text(entry->record, "rule"));
}

bool suggest_add(json_t *rules, const struct log_entry *entry)
{
    struct refusal refusal;
    char rule[RULE_TEXT_SIZE];
    if (!find_need(entry, &refusal) || !advice_rule(&refusal, rule) || json_object_get(rules, rule))
        return true;
    return json_object_size(rules) < SUGGEST_MAX_RULES &&
           json_object_set_new(rules, rule, json_true()) == 0;
}
