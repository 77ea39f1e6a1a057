#include "launcher/git/config_table.h"

#include "common/memory.h"
#include "launcher/git/config.h"

/* A long section name counts for each of its keys, so a small file could make a huge table. */
enum { MAX_TABLE_BYTES = 32 * 1024 * 1024, ENTRY_OVERHEAD = 256, MAX_MERGED_VALUES = 1024 };

struct builder {
    json_t *table;
    size_t bytes;
};

static void add_entry(const struct git_config_entry *entry, void *context)
{
    struct builder *builder = context;
    builder->bytes += strlen(entry->key) + ENTRY_OVERHEAD;
    if (builder->bytes > MAX_TABLE_BYTES)
        return;
    if (!json_object_get(builder->table, entry->key))
        json_object_set_new_nocheck(builder->table, entry->key, json_array());
    json_array_append_new(json_object_get(builder->table, entry->key),
                          entry->value ? json_string_nocheck(entry->value) : json_null());
}

json_t *config_table_parse(struct reader text)
{
    struct builder builder = {json_object(), 0};
    const bool valid = git_config_parse(text, add_entry, &builder);
    if (valid && builder.bytes <= MAX_TABLE_BYTES)
        return builder.table;
    json_decref(builder.table);
    return NULL;
}

bool config_table_agree(const json_t *a, const json_t *b, const char *key)
{
    const json_t *in_a = json_object_get(a, key);
    const json_t *in_b = json_object_get(b, key);
    return in_a == in_b || json_equal(in_a, in_b);
}

const char *config_table_single(const json_t *table, const char *key)
{
    const json_t *values = json_object_get(table, key);
    if (json_array_size(values) != 1)
        return NULL;
    const char *value = json_string_value(json_array_get(values, 0));
    return value ? value : "true";
}

json_t *config_table_changes(json_t *from, json_t *to)
{
    json_t *changes = json_object();
    const char *key;
    json_t *values;
    json_object_foreach(to, key, values) {
        if (!config_table_agree(from, to, key))
            json_object_set_nocheck(changes, key, values);
    }
    json_object_foreach(from, key, values) {
        if (!json_object_get(to, key))
            json_object_set_new_nocheck(changes, key, json_array());
    }
    return changes;
}

static bool has_value(const json_t *values, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(values); i++) {
        if (json_equal(json_array_get(values, i), value))
            return true;
    }
    return false;
}

/* Returns NULL unless the key is a list, and a short one. */
static json_t *merge_lists(const json_t *base, const json_t *ours, const json_t *theirs)
{
    const size_t sizes[] = {json_array_size(base), json_array_size(ours), json_array_size(theirs)};
    if (sizes[0] <= 1 && sizes[1] <= 1 && sizes[2] <= 1)
        return NULL;
    if (sizes[0] + sizes[1] + sizes[2] > MAX_MERGED_VALUES)
        return NULL;
    json_t *merged = json_array();
    size_t i;
    json_t *value;
    json_array_foreach(theirs, i, value) {
        if (has_value(ours, value) || !has_value(base, value))
            json_array_append(merged, value);
    }
    json_array_foreach(ours, i, value) {
        if (!has_value(base, value) && !has_value(theirs, value))
            json_array_append(merged, value);
    }
    return merged;
}

json_t *config_table_merge(json_t *base, json_t *ours, const json_t *theirs, bool *has_conflict)
{
    json_auto_t *changes = config_table_changes(base, ours);
    json_t *merged = json_object();
    const char *key;
    json_t *values;
    json_object_foreach(changes, key, values) {
        if (config_table_agree(ours, theirs, key))
            continue;
        json_t *result =
            config_table_agree(base, theirs, key)
                ? json_incref(values)
                : merge_lists(json_object_get(base, key), values, json_object_get(theirs, key));
        if (result)
            json_object_set_new_nocheck(merged, key, result);
        else
            *has_conflict = true;
    }
    return merged;
}

/* Returns the key without its last part, for the caller to free. */
static char *section_of(const char *key)
{
    const char *dot = strrchr(key, '.');
    return memory_format("%.*s", dot ? (int)(dot - key) : 0, key);
}

static void end_line(struct buffer *out)
{
    if (out->length > 0 && out->memory[out->start + out->length - 1] != '\n')
        buffer_add(out, "\n", 1);
}

static void write_escaped(struct buffer *out, const char *text, bool quoted)
{
    buffer_format(out, "%s", quoted ? "\"" : "");
    for (const char *c = text; *c; c++) {
        if (strchr("\"\\\n", *c))
            buffer_add(out, "\\", 1);
        buffer_add(out, *c == '\n' ? "n" : c, 1);
    }
    buffer_format(out, "%s", quoted ? "\"" : "");
}

static void write_header(struct buffer *out, const char *section)
{
    const size_t length = strcspn(section, ".");
    end_line(out);
    buffer_format(out, "[%.*s", (int)length, section);
    if (section[length]) {
        buffer_add(out, " ", 1);
        write_escaped(out, section + length + 1, true);
    }
    buffer_add(out, "]\n", 2);
}

static void write_entries(struct buffer *out, json_t *table)
{
    const char *key;
    json_t *values;
    end_line(out);
    json_object_foreach(table, key, values) {
        for (size_t i = 0; i < json_array_size(values); i++) {
            const char *value = json_string_value(json_array_get(values, i));
            const char *dot = strrchr(key, '.');
            buffer_format(out, "\t%s%s", dot ? dot + 1 : key, value ? " = " : "");
            if (value)
                write_escaped(out, value, strpbrk(value, " \t\r#;") != NULL);
            buffer_add(out, "\n", 1);
        }
    }
}

/* Returns an object that maps each section to the table of its new entries. */
static json_t *group_additions(json_t *changes)
{
    json_t *sections = json_object();
    const char *key;
    json_t *values;
    json_object_foreach(changes, key, values) {
        if (json_array_size(values) == 0)
            continue;
        AUTO_FREE char *section = section_of(key);
        if (!json_object_get(sections, section))
            json_object_set_new_nocheck(sections, section, json_object());
        json_object_set_nocheck(json_object_get(sections, section), key, values);
    }
    return sections;
}

struct editor {
    const json_t *changes;
    json_t *additions;
    json_t *last_entries; /* for each section, the offset of its last entry */
    const char *start;
    const char *copied; /* The text up to here has been dealt with. */
    struct buffer *out;
    const char *header;  /* of the section being copied */
    size_t header_at;    /* where `out` has that header */
    size_t empty_length; /* the length of `out` if the section has nothing else; or 0 */
};

static void note_last_entry(const struct git_config_entry *entry, void *context)
{
    const struct editor *editor = context;
    AUTO_FREE char *section = section_of(entry->key);
    json_object_set_new_nocheck(editor->last_entries, section,
                                json_integer(entry->text.data - editor->start));
}

static void copy_up_to(struct editor *editor, const char *end)
{
    if (end > editor->copied)
        buffer_add(editor->out, editor->copied, (size_t)(end - editor->copied));
    editor->copied = end;
}

/* Drops the last header if all its entries were removed, as git does. */
static void end_section(struct editor *editor)
{
    if (editor->empty_length > 0 && editor->out->length == editor->empty_length)
        editor->out->length = editor->header_at;
    editor->empty_length = 0;
}

static void edit_entry(const struct git_config_entry *entry, void *context)
{
    struct editor *editor = context;
    if (entry->header.data != editor->header) {
        end_section(editor);
        copy_up_to(editor, entry->header.data);
        editor->header = entry->header.data;
        editor->header_at = editor->out->length;
        editor->empty_length = editor->header_at + entry->header.length + 1;
    }
    const char *end = entry->text.data + entry->text.length;
    const bool is_changed = json_object_get(editor->changes, entry->key) != NULL;
    const char *kept_end = is_changed ? entry->text.data : end;
    while (kept_end > editor->copied && (kept_end[-1] == ' ' || kept_end[-1] == '\t'))
        kept_end--;
    copy_up_to(editor, kept_end);
    end_line(editor->out);
    editor->copied = end;

    AUTO_FREE char *section = section_of(entry->key);
    const json_t *last = json_object_get(editor->last_entries, section);
    if (json_integer_value(last) != entry->text.data - editor->start)
        return;
    write_entries(editor->out, json_object_get(editor->additions, section));
    json_object_del(editor->additions, section);
}

static bool reads_as_intended(struct reader before, json_t *changes, struct reader after)
{
    json_auto_t *intended = config_table_parse(before);
    json_auto_t *found = config_table_parse(after);
    const char *key;
    json_t *values;
    json_object_foreach(changes, key, values) {
        if (json_array_size(values) > 0)
            json_object_set_nocheck(intended, key, values);
        else
            json_object_del(intended, key);
    }
    return json_equal(intended, found);
}

/* A last line that is unfinished, or ends in a backslash, would swallow the line added after it. */
static void finish_last_line(struct buffer *text)
{
    enum { TAIL = sizeof "\\\r\n" - 1 };
    end_line(text);
    const size_t tail = text->length < TAIL ? text->length : TAIL;
    if (tail > 0 && memchr(text->memory + text->length - tail, '\\', tail))
        buffer_add(text, "\n", 1);
}

bool config_table_edit(struct reader text, json_t *changes, struct buffer *out)
{
    AUTO_BUFFER struct buffer copy = {0};
    buffer_add(&copy, text.data, text.length);
    finish_last_line(&copy);
    const struct reader whole = copy.length > 0 ? buffer_bytes(&copy) : reader_of("");
    json_auto_t *additions = group_additions(changes);
    json_auto_t *last_entries = json_object();
    struct editor editor = {changes, additions, last_entries, whole.data, whole.data, .out = out};
    git_config_parse(whole, note_last_entry, &editor);
    git_config_parse(whole, edit_entry, &editor);
    end_section(&editor);
    copy_up_to(&editor, whole.data + whole.length);
    const char *section;
    json_t *table;
    json_object_foreach(additions, section, table) {
        write_header(out, section);
        write_entries(out, table);
    }
    return reads_as_intended(text, changes, buffer_bytes(out));
}
