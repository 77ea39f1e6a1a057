#include "launcher/snapshot/tree.h"

#include "common/memory.h"

#include <endian.h>

enum { MAX_TREE_SIZE = 1 << 30 };

/* A tree is a series of these, each followed by a name and a NUL. Numbers are little-endian. */
struct stored_entry {
    uint8_t kind;
    uint8_t skip;
    uint8_t has_skipped;
    uint16_t mode;
    uint64_t size;
    uint64_t inode;
    uint64_t modified_ns;
    uint64_t changed_ns;
    struct object_id id;
} __attribute__((packed));

static struct stored_entry encode(const struct tree_entry *entry)
{
    return (struct stored_entry){
        .kind = (uint8_t)entry->kind,
        .skip = (uint8_t)entry->skip,
        .has_skipped = entry->has_skipped,
        .mode = htole16((uint16_t)entry->mode),
        .size = htole64(entry->size),
        .inode = htole64(entry->stamp.inode),
        .modified_ns = htole64((uint64_t)entry->stamp.modified_ns),
        .changed_ns = htole64((uint64_t)entry->stamp.changed_ns),
        .id = entry->id,
    };
}

bool tree_equals(const struct tree *a, const struct tree *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        const struct stored_entry x = encode(&a->entries[i]);
        const struct stored_entry y = encode(&b->entries[i]);
        if (memcmp(&x, &y, sizeof x) != 0 || strcmp(a->entries[i].name, b->entries[i].name) != 0)
            return false;
    }
    return a->count == b->count;
}

bool tree_write(struct store *store, const struct tree *tree, struct object_id *id,
                struct error *error)
{
    AUTO_BUFFER struct buffer bytes = {0};
    for (size_t i = 0; i < tree->count; i++) {
        const struct tree_entry *entry = &tree->entries[i];
        const struct stored_entry stored = encode(entry);
        buffer_add(&bytes, &stored, sizeof stored);
        buffer_add(&bytes, entry->name, strlen(entry->name) + 1);
    }
    return objects_add_tree(store, buffer_bytes(&bytes), id, error);
}

static bool parse_entry(const struct buffer *storage, struct reader *bytes, struct tree_entry *out)
{
    struct reader fixed;
    struct reader name;
    struct stored_entry stored;
    if (!reader_take(bytes, sizeof stored, &fixed))
        return false;
    if (!reader_until(bytes, '\0', &name))
        return false;
    memcpy(&stored, fixed.data, sizeof stored);
    if (stored.kind > TREE_SKIPPED || stored.skip >= SKIP_REASON_COUNT)
        return false;
    *out = (struct tree_entry){
        .name = storage->memory + (name.data - storage->memory),
        .kind = stored.kind,
        .skip = stored.skip,
        .mode = le16toh(stored.mode),
        .size = le64toh(stored.size),
        .id = stored.id,
        .has_skipped = stored.has_skipped,
        .stamp = {le64toh(stored.inode), (int64_t)le64toh(stored.modified_ns),
                  (int64_t)le64toh(stored.changed_ns)},
    };
    return true;
}

bool tree_read(struct store *store, const struct tree_entry *folder, struct tree *out,
               struct error *error)
{
    *out = (struct tree){0};
    if (!tree_is_folder(folder))
        return true;
    if (!objects_read(store, &folder->id, MAX_TREE_SIZE, &out->storage, error))
        return false;
    const size_t most = 1 + out->storage.length / sizeof(struct stored_entry);
    out->entries = memory_checked(reallocarray(NULL, most, sizeof *out->entries));
    for (struct reader bytes = buffer_bytes(&out->storage); bytes.length > 0; out->count++) {
        if (!parse_entry(&out->storage, &bytes, &out->entries[out->count]))
            return error_set(error, "a tree in %s is damaged", store->folder);
    }
    return true;
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const struct tree_entry *)a)->name, ((const struct tree_entry *)b)->name);
}

static int compare_name(const void *name, const void *entry)
{
    return strcmp(name, ((const struct tree_entry *)entry)->name);
}

void tree_sort(struct tree *tree)
{
    if (tree->count > 1)
        qsort(tree->entries, tree->count, sizeof *tree->entries, compare_entries);
}

const struct tree_entry *tree_find(const struct tree *tree, const char *name)
{
    if (tree->count == 0)
        return NULL;
    return bsearch(name, tree->entries, tree->count, sizeof *tree->entries, compare_name);
}

bool tree_look_up(struct store *store, const struct tree_entry *folder, const char *path,
                  struct tree_entry *out, bool *found, struct error *error)
{
    *found = false;
    if (!folder)
        return true;
    struct tree_entry current = *folder;
    AUTO_FREE char *names = memory_string(path);
    char *rest = NULL;
    for (const char *name = strtok_r(names, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        AUTO_TREE struct tree tree = {0};
        if (!tree_read(store, &current, &tree, error))
            return false;
        const struct tree_entry *entry = tree_find(&tree, name);
        if (!entry)
            return true;
        current = *entry;
    }
    *out = current;
    out->name = NULL;
    *found = true;
    return true;
}

const char *tree_next_name(const struct tree *trees, size_t count, size_t *positions,
                           const struct tree_entry **entries)
{
    const struct tree_entry *first = NULL;
    for (size_t i = 0; i < count; i++) {
        entries[i] = positions[i] < trees[i].count ? &trees[i].entries[positions[i]] : NULL;
        if (entries[i] && (!first || compare_entries(entries[i], first) < 0))
            first = entries[i];
    }
    if (!first)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (entries[i] && compare_entries(entries[i], first) == 0)
            positions[i]++;
        else
            entries[i] = NULL;
    }
    return first->name;
}

bool tree_same_entry(const struct tree_entry *a, const struct tree_entry *b)
{
    if (!a || !b)
        return a == b;
    if (a->kind != b->kind || a->mode != b->mode)
        return false;
    return a->kind == TREE_FOLDER || objects_same_id(&a->id, &b->id);
}

bool tree_identical(const struct tree_entry *a, const struct tree_entry *b)
{
    return tree_same_entry(a, b) && (!a || objects_same_id(&a->id, &b->id));
}

bool tree_is_repository(const struct tree *tree)
{
    return tree_find(tree, "HEAD") && (tree_find(tree, "objects") || tree_find(tree, "commondir"));
}

const char *tree_skip_name(enum skip_reason reason)
{
    static const char *const NAMES[SKIP_REASON_COUNT] = {
        [SKIP_NONE] = "none",         [SKIP_REBUILDABLE] = "rebuildable",
        [SKIP_EXCLUDED] = "excluded", [SKIP_MOUNT] = "mount",
        [SKIP_SPECIAL] = "special",   [SKIP_UNREADABLE] = "unreadable",
        [SKIP_LIMIT] = "limit",
    };
    return NAMES[reason];
}

void tree_free(struct tree *tree)
{
    for (size_t i = 0; i < tree->count && !tree->storage.memory; i++)
        free(tree->entries[i].name);
    buffer_free(&tree->storage);
    free(tree->entries);
    *tree = (struct tree){0};
}
