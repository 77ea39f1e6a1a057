#include "launcher/snapshot/git_state.h"

#include "common/hash.h"
#include "common/text.h"
#include "launcher/git/index.h"

enum {
    MAX_FILE = 64 * 1024 * 1024,
    MAX_INDEX = 128 * 1024 * 1024,
    MAX_REF_NAME = 1024,
    MAX_LOOSE_REF = MAX_REF_NAME + 64,
    MAX_LOOSE_BYTES = 64 * 1024 * 1024, /* of the names and values of all loose refs */
    INDEX_NAME_LENGTH_FLAGS = 0x0fff,
};

static bool is_object_id(struct reader text)
{
    if (text.length != 2 * (size_t)SHA1_DIGEST_SIZE &&
        text.length != 2 * (size_t)SHA256_DIGEST_SIZE)
        return false;
    for (uint8_t c; reader_u8(&text, &c);) {
        if ((c < '0' || c > '9') && (c < 'a' || c > 'f'))
            return false;
    }
    return true;
}

/* Follows git's rules for ref names, which also keep a name from leading out of refs/. */
static bool is_ref_name(const char *name)
{
    static const char *const FORBIDDEN[] = {"..", "//", "/.", "@{", ".lock/"};
    if (!text_starts_with(name, "refs/") || strlen(name) >= MAX_REF_NAME)
        return false;
    for (const char *c = name; *c; c++) {
        if ((unsigned char)*c <= ' ' || strchr("\177~^:?*[\\", *c))
            return false;
    }
    for (size_t i = 0; i < COUNT_OF(FORBIDDEN); i++) {
        if (strstr(name, FORBIDDEN[i]))
            return false;
    }
    return !text_ends_with(name, "/") && !text_ends_with(name, ".") &&
           !text_ends_with(name, ".lock");
}

static char *copy_of(struct reader text)
{
    return memory_checked(strndup(text.data, text.length));
}

char *git_state_parse_ref(struct reader file)
{
    struct reader line = reader_item(&file, '\n');
    if (line.length > 0 && line.data[line.length - 1] == '\r')
        line.length--;
    line = reader_trimmed(line);
    if (is_object_id(line))
        return copy_of(line);
    if (!reader_skip(&line, "ref:"))
        return NULL;
    char target[MAX_REF_NAME];
    if (!reader_to_string(reader_trimmed(line), target, sizeof target))
        return NULL;
    return is_ref_name(target) ? memory_format("ref: %s", target) : NULL;
}

static int compare_refs(const void *a, const void *b)
{
    return strcmp(((const struct git_ref *)a)->name, ((const struct git_ref *)b)->name);
}

static void sort_refs(struct git_refs *refs)
{
    if (refs->count > 0)
        qsort(refs->items, refs->count, sizeof *refs->items, compare_refs);
}

static struct git_ref *find_ref(const struct git_refs *refs, const char *name)
{
    size_t low = 0;
    for (size_t high = refs->count; low < high;) {
        const size_t middle = (low + high) / 2;
        const int order = strcmp(refs->items[middle].name, name);
        if (order == 0)
            return &refs->items[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* Drops from sorted refs the ones that have no value, or that repeat a name. */
static void drop_unusable(struct git_refs *refs)
{
    size_t kept = 0;
    for (size_t i = 0; i < refs->count; i++) {
        const struct git_ref ref = refs->items[i];
        if (ref.value && (kept == 0 || strcmp(refs->items[kept - 1].name, ref.name) != 0)) {
            refs->items[kept++] = ref;
        } else {
            free(ref.name);
            free(ref.value);
        }
    }
    refs->count = kept;
}

void git_state_parse_packed_refs(struct reader file, struct git_refs *out)
{
    *out = (struct git_refs){0};
    while (file.length > 0) {
        struct reader line = reader_item(&file, '\n');
        const struct reader id = reader_item(&line, ' ');
        char name[MAX_REF_NAME];
        if (!reader_to_string(line, name, sizeof name))
            continue;
        if (is_object_id(id) && is_ref_name(name))
            MEMORY_APPEND(out->items, out->count,
                          (struct git_ref){memory_string(name), copy_of(id)});
    }
    sort_refs(out);
    drop_unusable(out);
}

/* Reads a regular file. Any other entry, and a file of more than `limit` bytes, is empty. */
static bool read_entry(struct store *store, const struct tree_entry *entry, size_t limit,
                       struct buffer *out, struct error *error)
{
    buffer_free(out);
    if (!entry || entry->kind != TREE_FILE || entry->size > limit)
        return true;
    return objects_read(store, &entry->id, limit, out, error);
}

struct loose_refs {
    struct store *store;
    struct git_refs refs; /* a malformed ref has no value */
    size_t bytes;
};

static bool add_loose_ref(struct loose_refs *loose, const struct tree_entry *entry,
                          const char *name, struct error *error)
{
    AUTO_BUFFER struct buffer file = {0};
    if (!read_entry(loose->store, entry, MAX_LOOSE_REF, &file, error))
        return false;
    loose->bytes += strlen(name) + file.length;
    MEMORY_APPEND(loose->refs.items, loose->refs.count,
                  (struct git_ref){memory_string(name), git_state_parse_ref(buffer_bytes(&file))});
    return true;
}

/* MAX_REF_NAME bounds the depth of the recursion. */
static bool add_loose_refs(struct loose_refs *loose, const struct tree_entry *folder,
                           const char *path, struct error *error)
{
    if (strlen(path) >= MAX_REF_NAME)
        return true;
    AUTO_TREE struct tree tree = {0};
    if (!tree_read(loose->store, folder, &tree, error))
        return false;
    for (size_t i = 0; i < tree.count && loose->bytes < MAX_LOOSE_BYTES; i++) {
        const struct tree_entry *entry = &tree.entries[i];
        AUTO_FREE char *name = memory_format("%s/%s", path, entry->name);
        bool ok = true;
        if (tree_is_folder(entry))
            ok = add_loose_refs(loose, entry, name, error);
        else if (is_ref_name(name))
            ok = add_loose_ref(loose, entry, name, error);
        if (!ok)
            return false;
    }
    return true;
}

static bool read_loose_refs(struct store *store, const struct tree_entry *folder,
                            struct git_refs *out, struct error *error)
{
    struct tree_entry refs;
    bool found;
    if (!tree_look_up(store, folder, "refs", &refs, &found, error))
        return false;
    struct loose_refs loose = {.store = store};
    const bool ok = add_loose_refs(&loose, found ? &refs : NULL, "refs", error);
    *out = loose.refs;
    sort_refs(out);
    return ok;
}

bool git_state_refs(struct store *store, const struct tree_entry *folder, struct git_refs *out,
                    struct error *error)
{
    *out = (struct git_refs){0};
    AUTO_BUFFER struct buffer file = {0};
    if (!git_state_file(store, folder, "packed-refs", &file, error))
        return false;
    if (!read_loose_refs(store, folder, out, error))
        return false;
    AUTO_GIT_REFS struct git_refs packed = {0};
    git_state_parse_packed_refs(buffer_bytes(&file), &packed);
    const size_t loose_count = out->count;
    for (size_t i = 0; i < packed.count; i++) {
        const struct git_refs loose = {out->items, loose_count};
        if (find_ref(&loose, packed.items[i].name))
            continue;
        MEMORY_APPEND(out->items, out->count, packed.items[i]);
        packed.items[i] = (struct git_ref){0};
    }
    sort_refs(out);
    drop_unusable(out);
    return true;
}

const char *git_state_ref(const struct git_refs *refs, const char *name)
{
    const struct git_ref *ref = find_ref(refs, name);
    return ref ? ref->value : NULL;
}

bool git_state_file(struct store *store, const struct tree_entry *folder, const char *path,
                    struct buffer *out, struct error *error)
{
    struct tree_entry entry;
    bool found;
    if (!tree_look_up(store, folder, path, &entry, &found, error))
        return false;
    return read_entry(store, found ? &entry : NULL, MAX_FILE, out, error);
}

bool git_state_next_reflog_line(struct reader *reflog, struct reflog_line *out)
{
    while (reflog->length > 0) {
        out->whole = reader_item(reflog, '\n');
        struct reader rest = out->whole;
        out->old_id = reader_item(&rest, ' ');
        out->new_id = reader_item(&rest, ' ');
        reader_item(&rest, '\t'); /* the author and the time */
        out->message = rest;
        if (is_object_id(out->old_id) && is_object_id(out->new_id))
            return true;
    }
    return false;
}

/* Hashes what an index stages, without the file times. A missing index stages nothing. */
static bool hash_index(struct store *store, const struct tree_entry *entry, struct object_id *out,
                       bool *is_understood, struct error *error)
{
    AUTO_GIT_INDEX struct git_index index = {0};
    if (!read_entry(store, entry, MAX_INDEX, &index.file, error))
        return false;
    *is_understood = true;
    if (entry)
        *is_understood = git_index_parse(&index, NULL);
    if (index.is_split)
        *is_understood = false;
    struct hash hash = hash_start(HASH_SHA256);
    for (size_t i = 0; i < index.count; i++) {
        const struct git_index_entry *staged = &index.entries[i];
        const uint32_t numbers[] = {staged->fields[GIT_INDEX_MODE],
                                    staged->flags & ~(uint32_t)INDEX_NAME_LENGTH_FLAGS,
                                    staged->extended_flags};
        hash_add(&hash, numbers, sizeof numbers);
        hash_add(&hash, staged->object.data, staged->object.length);
        hash_add(&hash, staged->path, strlen(staged->path) + 1);
    }
    hash_finish(&hash, out->bytes);
    return true;
}

bool git_state_same_index(struct store *store, const struct tree_entry *a,
                          const struct tree_entry *b, bool *same, struct error *error)
{
    *same = tree_same_entry(a, b);
    if (*same)
        return true;
    const struct tree_entry *entries[] = {a, b};
    struct object_id hashes[COUNT_OF(entries)];
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        bool is_understood;
        if (!hash_index(store, entries[i], &hashes[i], &is_understood, error))
            return false;
        if (!is_understood)
            return true;
    }
    *same = objects_same_id(&hashes[0], &hashes[1]);
    return true;
}

void git_state_free_refs(struct git_refs *refs)
{
    for (size_t i = 0; i < refs->count; i++) {
        free(refs->items[i].name);
        free(refs->items[i].value);
    }
    free(refs->items);
    *refs = (struct git_refs){0};
}
