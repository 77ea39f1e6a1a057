#include "launcher/diff/json.h"

#include "audit/record.h"
#include "launcher/diff/content.h"

#include <jansson.h>

/* Prints and releases a value. Lists are printed item by item, as they can be very long. */
static void print_value(const char *before, json_t *value)
{
    fputs(before, stdout);
    json_dumpf(memory_checked(value), stdout, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    json_decref(value);
}

/* Text that is not UTF-8 is escaped, and a second field says so, so that it can be decoded. */
static void set_text(json_t *object, const char *key, const char *text)
{
    if (!text)
        return;
    json_t *value = memory_checked(record_string(text));
    const bool is_escaped = strcmp(json_string_value(value), text) != 0;
    json_object_set_new(object, key, value);
    if (!is_escaped)
        return;
    AUTO_FREE char *flag = memory_format("%s_escaped", key);
    json_object_set_new(object, flag, json_true());
}

static void set_number(json_t *object, const char *key, uint64_t number)
{
    json_object_set_new(object, key, json_integer((json_int_t)number));
}

static json_t *json_of_entry(const struct tree_entry *entry)
{
    if (!entry)
        return json_null();
    AUTO_FREE char *mode = memory_format("%04o", entry->mode);
    return json_pack("{s:s, s:s, s:I}", "type", report_type_name(entry), "mode", mode, "size",
                     (json_int_t)content_size(entry));
}

static const char *status_name(enum change_status status)
{
    switch (status) {
    case CHANGE_ADDED:
        return "added";
    case CHANGE_DELETED:
        return "deleted";
    case CHANGE_RENAMED:
        return "renamed";
    case CHANGE_OF_TYPE:
        return "type-changed";
    default:
        return "modified";
    }
}

static json_t *json_of_change(const struct file_change *change, const struct content *content)
{
    json_t *object = json_object();
    set_text(object, "path", change->path);
    set_text(object, "status", status_name(change->status));
    if (change->status == CHANGE_RENAMED)
        set_text(object, "old_path", change->old_path);
    json_object_set_new(object, "old", json_of_entry(change->old));
    json_object_set_new(object, "new", json_of_entry(change->new));
    if (content->form == CONTENT_TEXT || content->form == CONTENT_SAME) {
        set_number(object, "insertions", content->added);
        set_number(object, "deletions", content->deleted);
    } else {
        json_object_set_new(object, content->form == CONTENT_BINARY ? "binary" : "too_large",
                            json_true());
    }
    return object;
}

static json_t *json_of_git_folder(const struct git_folder_change *folder)
{
    json_t *events = json_array();
    for (size_t i = 0; i < folder->events.count; i++) {
        const struct git_event *event = &folder->events.items[i];
        json_t *object = json_object();
        set_text(object, "kind", event->kind);
        set_text(object, "action", event->action);
        set_text(object, "folder", event->folder);
        set_text(object, "name", event->name);
        set_text(object, "old", event->old);
        set_text(object, "new", event->new);
        if (event->count > 0)
            set_number(object, "count", event->count);
        set_text(object, "text", event->text);
        json_array_append_new(events, object);
    }
    json_t *object = json_object();
    set_text(object, "path", folder->path);
    json_object_set_new(object, "events", events);
    return object;
}

bool diff_json_print(const struct report *report, const char *state, struct error *error)
{
    print_value("{\"run\":", record_string(report->selection->run.name));
    print_value(",\"workspace\":", record_string(report->selection->run.workspace));
    print_value(",\"state\":", record_string(state));
    fputs(",\"files\":[", stdout);
    for (size_t i = 0; i < report->file_count; i++) {
        const struct file_change *change = &report->files[i];
        AUTO_CONTENT struct content content = {0};
        if (!content_read(&report->selection->store, change->old, change->new, &content, error))
            return false;
        print_value(i ? "," : "", json_of_change(change, &content));
    }
    fputs("],\"git\":[", stdout);
    for (size_t i = 0; i < report->git_folder_count; i++)
        print_value(i ? "," : "", json_of_git_folder(&report->git_folders[i]));
    fputs("],\"skipped\":[", stdout);
    for (size_t i = 0; i < report->skipped.count; i++) {
        json_t *object = json_object();
        set_text(object, "path", report_relative(report, report->skipped.items[i].path));
        set_text(object, "reason", tree_skip_name(report->skipped.items[i].new.skip));
        print_value(i ? "," : "", object);
    }
    puts("]}");
    return true;
}
