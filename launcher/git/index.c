#include "launcher/git/index.h"

#include "common/hash.h"
#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

enum {
    MAX_PATH_BYTES = 512 * 1024 * 1024, /* of all entries, which version 4 compresses */
    FLAG_EXTENDED = 0x4000,
    FLAGS_STAGE = 0x3000,
    ALIGNMENT = 8,
    SIGNATURE_SIZE = 4,
    PLAIN_VERSION = 2,
    EXTENDED_VERSION = 3,
    COMPRESSED_VERSION = 4,
    VARINT_BITS = 7,
    VARINT_MORE = 0x80,
};

static bool take_u32(struct reader *bytes, uint32_t *out)
{
    struct reader number;
    if (!reader_take(bytes, sizeof *out, &number))
        return false;
    memcpy(out, number.data, sizeof *out);
    *out = be32toh(*out);
    return true;
}

/* Reads how many bytes to drop from the path before. */
static bool take_varint(struct reader *bytes, size_t *out)
{
    for (*out = 0; *out < PATH_MAX; *out = (*out + 1) << VARINT_BITS) {
        uint8_t byte;
        if (!reader_u8(bytes, &byte))
            return false;
        *out += byte % VARINT_MORE;
        if (byte < VARINT_MORE)
            return true;
    }
    return false;
}

static bool take_path(const struct git_index *index, struct reader *bytes,
                      struct git_index_entry *entry)
{
    const char *start = bytes->data;
    const char *previous = index->count ? index->entries[index->count - 1].path : "";
    size_t kept = 0;
    if (index->version == COMPRESSED_VERSION) {
        size_t dropped;
        if (!take_varint(bytes, &dropped))
            return false;
        if (dropped > strlen(previous))
            return false;
        kept = strlen(previous) - dropped;
    }
    struct reader rest;
    if (!reader_until(bytes, '\0', &rest))
        return false;
    if (kept + rest.length >= PATH_MAX)
        return false;
    entry->stored_path = (struct reader){start, (size_t)(bytes->data - start)};
    entry->path = memory_zeroed(kept + rest.length + 1);
    memcpy(mempcpy(entry->path, previous, kept), rest.data, rest.length);
    return true;
}

static size_t padding(const struct git_index *index, size_t entry_size)
{
    if (index->version == COMPRESSED_VERSION)
        return 0;
    return (ALIGNMENT - entry_size % ALIGNMENT) % ALIGNMENT;
}

static bool take_entry(struct git_index *index, struct reader *bytes)
{
    const size_t length_before = bytes->length;
    struct git_index_entry entry = {0};
    for (size_t i = 0; i < GIT_INDEX_FIELDS; i++) {
        if (!take_u32(bytes, &entry.fields[i]))
            return false;
    }
    if (!reader_take(bytes, index->hash_size, &entry.object))
        return false;
    if (!reader_u16(bytes, &entry.flags))
        return false;
    if (entry.flags & FLAG_EXTENDED) {
        if (!reader_u16(bytes, &entry.extended_flags))
            return false;
    }
    if (!take_path(index, bytes, &entry))
        return false;
    MEMORY_APPEND(index->entries, index->count, entry);
    return reader_take(bytes, padding(index, length_before - bytes->length), NULL);
}

/* `whole` gets the extension with its header. */
static bool take_extension(struct reader *bytes, struct reader *whole)
{
    struct reader rest = *bytes;
    uint32_t size;
    if (!reader_take(&rest, SIGNATURE_SIZE, NULL))
        return false;
    if (!take_u32(&rest, &size))
        return false;
    if (size > rest.length)
        return false;
    return reader_take(bytes, SIGNATURE_SIZE + sizeof size + size, whole);
}

static bool has_signature(struct reader bytes, const char *signature)
{
    return memcmp(bytes.data, signature, SIGNATURE_SIZE) == 0;
}

static void free_entries(struct git_index *index)
{
    for (size_t i = 0; i < index->count; i++)
        free(index->entries[i].path);
    free(index->entries);
    index->entries = NULL;
    index->count = 0;
}

static bool parse_body(struct git_index *index, struct reader bytes, uint32_t count)
{
    if (bytes.length < index->hash_size)
        return false;
    bytes.length -= index->hash_size;
    for (size_t path_bytes = 0; index->count < count;) {
        if (!take_entry(index, &bytes))
            return false;
        path_bytes += strlen(index->entries[index->count - 1].path);
        if (path_bytes > MAX_PATH_BYTES)
            return false;
    }
    index->extensions = bytes;
    index->is_split = false;
    for (struct reader extension; take_extension(&bytes, &extension);)
        index->is_split |= has_signature(extension, "link");
    if (index->is_split)
        free_entries(index);
    return bytes.length == 0;
}

bool git_index_parse(struct git_index *index, struct error *error)
{
    /* The file does not name its hash, but only the right size makes the parts add up. */
    static const size_t HASH_SIZES[] = {SHA1_DIGEST_SIZE, SHA256_DIGEST_SIZE};
    struct reader bytes = buffer_bytes(&index->file);
    uint32_t count;
    if (!reader_skip(&bytes, "DIRC"))
        return error_set(error, "git's index is damaged");
    if (!take_u32(&bytes, &index->version))
        return error_set(error, "git's index is damaged");
    if (!take_u32(&bytes, &count))
        return error_set(error, "git's index is damaged");
    if (index->version < PLAIN_VERSION || index->version > COMPRESSED_VERSION)
        return error_set(error, "git's index has the unknown version %u", index->version);
    for (size_t i = 0; i < COUNT_OF(HASH_SIZES); i++) {
        index->hash_size = HASH_SIZES[i];
        if (parse_body(index, bytes, count))
            return true;
        free_entries(index);
    }
    return error_set(error, "git's index is damaged");
}

bool git_index_read(int git_folder, struct git_index *out, struct error *error)
{
    *out = (struct git_index){0};
    AUTO_CLOSE const int fd =
        openat(git_folder, "index", O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return true;
    struct stat status;
    if (fd < 0)
        return error_set(error, "cannot open git's index: %m");
    if (fstat(fd, &status) < 0)
        return error_set(error, "cannot read git's index: %m");
    if (!S_ISREG(status.st_mode))
        return error_set(error, "git's index is not a file");
    if (!buffer_read_file(&out->file, fd, GIT_INDEX_MAX_FILE))
        return error_set(error, "cannot read git's index: %m");
    out->modified = status.st_mtim;
    out->mode = status.st_mode & DEFFILEMODE;
    return git_index_parse(out, error);
}

static void add_u32(struct buffer *out, uint32_t number)
{
    const uint32_t stored = htobe32(number);
    buffer_add(out, &stored, sizeof stored);
}

static void add_u16(struct buffer *out, uint16_t number)
{
    const uint16_t stored = htobe16(number);
    buffer_add(out, &stored, sizeof stored);
}

static void add_entry(const struct git_index *index, const struct git_index_entry *entry,
                      struct buffer *out)
{
    static const char ZEROS[ALIGNMENT] = {0};
    const size_t length_before = out->length;
    for (size_t i = 0; i < GIT_INDEX_FIELDS; i++)
        add_u32(out, entry->fields[i]);
    buffer_add(out, entry->object.data, entry->object.length);
    if (entry->extended_flags) {
        add_u16(out, entry->flags | FLAG_EXTENDED);
        add_u16(out, entry->extended_flags);
    } else {
        add_u16(out, entry->flags & (uint16_t)~FLAG_EXTENDED);
    }
    buffer_add(out, entry->stored_path.data, entry->stored_path.length);
    buffer_add(out, ZEROS, padding(index, out->length - length_before));
}

/* git moves between versions 2 and 3 in the same way. */
static uint32_t version_needed(const struct git_index *index)
{
    if (index->version == COMPRESSED_VERSION)
        return COMPRESSED_VERSION;
    for (size_t i = 0; i < index->count; i++) {
        if (index->entries[i].extended_flags)
            return EXTENDED_VERSION;
    }
    return PLAIN_VERSION;
}

static void add_checksum(size_t hash_size, struct buffer *out)
{
    const struct reader bytes = buffer_bytes(out);
    uint8_t digest[SHA256_DIGEST_SIZE];
    const enum hash_algorithm algorithm = hash_size == SHA1_DIGEST_SIZE ? HASH_SHA1 : HASH_SHA256;
    hash_bytes(algorithm, bytes.data, bytes.length, digest);
    buffer_add(out, digest, hash_size);
}

void git_index_format(const struct git_index *index, struct buffer *out)
{
    buffer_add(out, "DIRC", SIGNATURE_SIZE);
    add_u32(out, version_needed(index));
    add_u32(out, (uint32_t)index->count);
    for (size_t i = 0; i < index->count; i++)
        add_entry(index, &index->entries[i], out);
    struct reader rest = index->extensions;
    for (struct reader extension; take_extension(&rest, &extension);) {
        /* These two are optional, and hold offsets that a change of flags moves. */
        if (!has_signature(extension, "EOIE") && !has_signature(extension, "IEOT"))
            buffer_add(out, extension.data, extension.length);
    }
    add_checksum(index->hash_size, out);
}

struct git_index_entry *git_index_find(const struct git_index *index, const char *path)
{
    size_t low = 0;
    for (size_t high = index->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (strcmp(index->entries[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == index->count || strcmp(index->entries[low].path, path) != 0)
        return NULL;
    return &index->entries[low];
}

bool git_index_is_unmerged(const struct git_index_entry *entry)
{
    return entry->flags & FLAGS_STAGE;
}

bool git_index_leaves_the_tree(struct reader path)
{
    if (reader_starts_with(path, "/"))
        return true;
    while (path.length > 0) {
        const struct reader name = reader_item(&path, '/');
        if (reader_is(name, "..") || reader_is(name, ".git"))
            return true;
    }
    return false;
}

void git_index_free(struct git_index *index)
{
    free_entries(index);
    buffer_free(&index->file);
}
