#include "launcher/diff/content.h"

#include <sys/param.h>

enum {
    MAX_SIZE = CONTENT_MAX_MIB * 1024 * 1024,
    BINARY_TEST_SIZE = 8000, /* git looks for a NUL in this many bytes */
};

bool content_exists(const struct tree_entry *entry)
{
    return entry && (entry->kind == TREE_FILE || entry->kind == TREE_LINK);
}

uint64_t content_size(const struct tree_entry *entry)
{
    return content_exists(entry) ? entry->size : 0;
}

static bool read_version(struct store *store, const struct tree_entry *entry, struct buffer *out,
                         struct error *error)
{
    if (!content_exists(entry))
        return true;
    return objects_read(store, &entry->id, MAX_SIZE, out, error);
}

static bool is_binary(struct reader bytes)
{
    bytes.length = MIN(bytes.length, BINARY_TEST_SIZE);
    return reader_contains(bytes, '\0');
}

static uint64_t count_changed(const struct line_diff_side *side)
{
    uint64_t count = 0;
    for (size_t i = 0; i < side->count; i++)
        count += side->is_changed[i];
    return count;
}

static enum content_form compare_lines(struct content *content)
{
    const struct reader old = buffer_bytes(&content->old);
    const struct reader new = buffer_bytes(&content->new);
    if (is_binary(old) || is_binary(new))
        return CONTENT_BINARY;
    if (!line_diff_compute(old, new, &content->lines))
        return CONTENT_TOO_MANY_LINES;
    content->added = count_changed(&content->lines.new);
    content->deleted = count_changed(&content->lines.old);
    return CONTENT_TEXT;
}

bool content_read(struct store *store, const struct tree_entry *old, const struct tree_entry *new,
                  struct content *out, struct error *error)
{
    *out = (struct content){.form = CONTENT_SAME};
    if (content_exists(old) && content_exists(new) && objects_same_id(&old->id, &new->id))
        return true;
    if (content_size(old) > MAX_SIZE || content_size(new) > MAX_SIZE) {
        out->form = CONTENT_TOO_LARGE;
        return true;
    }
    if (!read_version(store, old, &out->old, error))
        return false;
    if (!read_version(store, new, &out->new, error))
        return false;
    out->form = compare_lines(out);
    return true;
}

bool content_is_binary(struct store *store, const struct tree_entry *entry, bool *out,
                       struct error *error)
{
    *out = true;
    if (content_size(entry) > MAX_SIZE)
        return true;
    AUTO_BUFFER struct buffer bytes = {0};
    if (!read_version(store, entry, &bytes, error))
        return false;
    *out = is_binary(buffer_bytes(&bytes));
    return true;
}

void content_free(struct content *content)
{
    buffer_free(&content->old);
    buffer_free(&content->new);
    line_diff_free(&content->lines);
}
