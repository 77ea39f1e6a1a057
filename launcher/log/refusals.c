#include "launcher/log/refusals.h"

#include "allowlist/requests/suggest.h"
#include "common/text.h"

#define DELETION_PREFIX "delete:"

static bool is_event(const struct log_entry *entry, const char *event)
{
    return strcmp(entry->event, event) == 0;
}

/* A request that was refused along with its connection has no status, and counts as that. */
static bool is_refusal(const struct log_entry *entry)
{
    if (!entry->denied)
        return false;
    if (is_event(entry, "dns"))
        return !text_ends_with(entry->host, ".arpa");
    if (is_event(entry, "request"))
        return scan_number(entry->record, "status") > 0;
    return is_event(entry, "connect") || is_event(entry, "file");
}

/* A reason that this version does not know has no cause and no rule, like REASON_RULE. */
static struct refusal read_refusal(const struct log_entry *entry)
{
    struct refusal refusal = {.destination.port = entry->port,
                              .of_request = is_event(entry, "request")};
    for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
        if (strcmp(scan_text(entry->record, "reason"), decision_reason_name(reason)) == 0)
            refusal.reason = reason;
    }
    for (enum address_class class = 0; class < ADDRESS_CLASS_COUNT; class ++) {
        if (strcmp(scan_text(entry->record, "guard"), address_class_name(class)) == 0)
            refusal.address_class = class;
    }
    return refusal;
}

static char *make_key(const struct log_entry *entry)
{
    static const char *const FIELDS[] = {"event",  "reason", "method",   "path",
                                         "access", "refs",   "mutations"};
    json_auto_t *key = json_pack("[i]", entry->port);
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
        json_array_append(key, json_object_get(entry->record, FIELDS[i]));
    AUTO_FREE char *text = memory_checked(json_dumps(key, JSON_COMPACT));
    return memory_format("%s %s", text, entry->host);
}

static void remove_item(struct refusals *refusals, size_t index)
{
    struct logged_refusal *item = &refusals->items[index];
    json_decref(item->record);
    free(item->key);
    refusals->count--;
    memmove(item, item + 1, (refusals->count - index) * sizeof *item);
}

/* Removes an earlier repeat of `item`, or else the oldest of its kind if that kind is full. */
static void make_room(struct refusals *refusals, struct logged_refusal *item)
{
    size_t oldest = 0;
    size_t of_kind = 0;
    for (size_t i = refusals->count; i-- > 0;) {
        if (strcmp(refusals->items[i].key, item->key) == 0) {
            item->count += refusals->items[i].count;
            remove_item(refusals, i);
            return;
        }
        if (refusals->items[i].is_of_file != item->is_of_file)
            continue;
        oldest = i;
        of_kind++;
    }
    const size_t limit[] = {REFUSALS_MAX_OF_NETWORK, REFUSALS_MAX_OF_FILES};
    if (of_kind < limit[item->is_of_file])
        return;
    remove_item(refusals, oldest);
    refusals->has_more = true;
}

void refusals_add(struct refusals *refusals, json_t *record)
{
    struct log_entry entry;
    entry_read(&refusals->entries, record, &entry);
    if (is_event(&entry, "start"))
        refusals->is_strict = json_is_true(json_object_get(record, "strict"));
    if (!is_refusal(&entry))
        return;
    struct logged_refusal item = {.record = json_incref(record),
                                  .key = make_key(&entry),
                                  .count = entry.count,
                                  .is_of_file = is_event(&entry, "file"),
                                  .refusal = read_refusal(&entry)};
    struct host *host = &item.refusal.destination.host;
    item.has_valid_host = host_parse(reader_of(entry.host), host, NULL);
    if (!item.has_valid_host)
        text_copy(host->text, sizeof host->text, *entry.host ? entry.host : "(no host)");
    make_room(refusals, &item);
    refusals->items[refusals->count++] = item;
}

static struct strings read_list(const json_t *record, const char *key)
{
    const json_t *list = json_object_get(record, key);
    struct strings names = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        memory_strings_add(&names, name ? name : "");
    }
    return names;
}

static void read_refs(const json_t *record, struct operation_content *content)
{
    AUTO_STRINGS struct strings names = read_list(record, "refs");
    for (size_t i = 0; i < names.count; i++) {
        const bool is_deletion = text_starts_with(names.items[i], DELETION_PREFIX);
        const char *name = names.items[i] + (is_deletion ? strlen(DELETION_PREFIX) : 0);
        MEMORY_APPEND(content->refs, content->ref_count,
                      (struct ref_update){memory_string(name), is_deletion});
    }
}

/* The log has no media type, so the request is taken to have the one that its client would send. */
static bool suggest_for_request(const struct logged_refusal *item, char out[RULE_TEXT_SIZE])
{
    const struct reader path = reader_of(scan_text(item->record, "path"));
    const struct operation_head head = {.method = reader_of(scan_text(item->record, "method")),
                                        .path = path,
                                        .content_type =
                                            reader_of(operation_usual_media_type(path))};
    const enum operation_kind kind = operation_classify(&head);
    __attribute__((cleanup(operation_free_content))) struct operation_content content = {
        .mutations = read_list(item->record, "mutations"), .uploads = kind == OPERATION_LFS_BATCH};
    if (kind == OPERATION_PUSH)
        read_refs(item->record, &content);
    const struct match_request request = {
        .method = head.method, .path = path, .operation = kind, .content = &content};
    return suggest_rule(&item->refusal.destination, &request, out);
}

bool refusals_suggest_rule(const struct refusals *refusals, const struct logged_refusal *item,
                           char out[RULE_TEXT_SIZE])
{
    const struct refusal *refusal = &item->refusal;
    if (!item->has_valid_host || scan_number(item->record, "omitted") > 0)
        return false;
    if (refusal->of_request && refusal->reason == REASON_RESTRICTED)
        return suggest_for_request(item, out);
    if (!refusals->is_strict || !advice_is_unlisted(refusal->reason))
        return advice_rule(refusal, out);
    advice_read_only_rule(&refusal->destination, out);
    return true;
}

void refusals_free(struct refusals *refusals)
{
    while (refusals->count > 0)
        remove_item(refusals, refusals->count - 1);
    entry_reader_free(&refusals->entries);
}
