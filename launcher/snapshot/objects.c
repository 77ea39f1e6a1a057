#include "launcher/snapshot/objects.h"

#include "common/hash.h"
#include "common/memory.h"
#include "common/text.h"
#include "launcher/util/fd.h"

#include <dirent.h>
#include <endian.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <nettle/base16.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>

/* A file of up to one chunk goes into the index. This size is part of the format. */
enum { CHUNK_SIZE = 1 << 20, MAX_FRAME_SIZE = 2 * CHUNK_SIZE, NAME_SIZE = 80 };

/* These values are stored. */
enum encoding {
    ENCODING_ROW,    /* one zstd frame in the index */
    ENCODING_CHUNKS, /* a file with a frame for each chunk, each after its 32-bit length */
    ENCODING_CLONE,  /* a file with the content as it is */
};

struct object {
    struct object_id id;
    uint64_t size;
    uint64_t stored_size;
    enum encoding encoding;
    bool is_tree;
};

/* Receives the content of an object, piece by piece. */
struct sink {
    struct hash hash;
    struct buffer *buffer; /* if NULL, the content goes to `file` */
    int file;
};

static void name_file(const struct object *object, char out[NAME_SIZE])
{
    enum { HEX_LENGTH = 2 * OBJECT_ID_SIZE };
    base16_encode_update(out, OBJECT_ID_SIZE, object->id.bytes);
    text_copy(out + HEX_LENGTH, NAME_SIZE - HEX_LENGTH,
              object->encoding == ENCODING_CHUNKS ? ".chunks" : "");
}

struct object_id objects_column_id(const struct sql_rows *rows, int column)
{
    struct object_id id = {0};
    const struct reader bytes = database_bytes(rows, column);
    memcpy(id.bytes, bytes.data, MIN(bytes.length, sizeof id.bytes));
    return id;
}

static bool find_row(struct store *store, const struct object_id *id, bool *exists,
                     struct error *error)
{
    int64_t count;
    const bool asked = database_ask(&store->database, "SELECT 1 FROM objects WHERE id = ?",
                                    SQL_VALUES(SQL_OF_ID(id)), &count, error);
    *exists = count != 0;
    return asked;
}

/* SQLite stores rows in the order of their numbers, and those of trees count downwards. */
static bool add_row(struct store *store, const struct object *object, struct reader data,
                    struct error *error)
{
    static const char ADD_CONTENT[] = "INSERT OR IGNORE INTO objects VALUES (NULL, ?, ?, ?, ?, ?)";
    static const char ADD_TREE[] = "INSERT OR IGNORE INTO objects VALUES ((SELECT min(number) FROM "
                                   "objects) - 1, ?, ?, ?, ?, ?)";
    store_expect_write(store, data.length);
    return database_run(&store->database, object->is_tree ? ADD_TREE : ADD_CONTENT,
                        SQL_VALUES(SQL_OF_ID(&object->id), SQL_OF_NUMBER(object->size),
                                   SQL_OF_NUMBER(object->stored_size),
                                   SQL_OF_NUMBER(object->encoding),
                                   SQL_OF_BYTES(data.data, data.length)),
                        error);
}

static bool add_bytes(struct store *store, struct reader content, bool is_tree,
                      struct object_id *id, struct error *error)
{
    hash_bytes(HASH_SHA256, content.data, content.length, id->bytes);
    bool exists;
    if (!find_row(store, id, &exists, error))
        return false;
    if (exists)
        return true;
    AUTO_BUFFER struct buffer frame = {0};
    compression_pack(&store->compression, content, &frame);
    const struct object object = {*id, content.length, frame.length, ENCODING_ROW, is_tree};
    return add_row(store, &object, buffer_bytes(&frame), error);
}

bool objects_add(struct store *store, struct reader content, struct object_id *id,
                 struct error *error)
{
    return add_bytes(store, content, false, id, error);
}

bool objects_add_tree(struct store *store, struct reader content, struct object_id *id,
                      struct error *error)
{
    return add_bytes(store, content, true, id, error);
}

/* Replaces `out` with the next `size` bytes of a file, or with fewer at its end. */
static bool read_up_to(int file, size_t size, struct buffer *out)
{
    out->length = 0;
    while (out->length < size) {
        const size_t wanted = size - out->length;
        const ssize_t count = read(file, buffer_reserve(out, wanted), wanted);
        if (count <= 0)
            return count == 0;
        out->length += (size_t)count;
    }
    return true;
}

static bool write_chunk(struct store *store, struct reader chunk, int file, struct buffer *scratch)
{
    uint32_t length = 0;
    scratch->length = 0;
    buffer_add(scratch, &length, sizeof length);
    compression_pack(&store->compression, chunk, scratch);
    length = htole32((uint32_t)(scratch->length - sizeof length));
    memcpy(scratch->memory, &length, sizeof length);
    if (!fd_write_all(file, buffer_bytes(scratch)))
        return false;
    /* The disk then works while we hash, and the fsync at the end has little to wait for. */
    sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);
    return true;
}

/* A clone cannot change under us, so its hash is taken from the clone and not from the source. */
static bool fill_file(struct store *store, int source, int copy, struct object *object)
{
    const uint64_t limit = object->size;
    const bool is_clone = ioctl(copy, FICLONE, source) == 0;
    object->encoding = is_clone ? ENCODING_CLONE : ENCODING_CHUNKS;
    object->size = 0;
    struct hash hash = hash_start(HASH_SHA256);
    AUTO_BUFFER struct buffer chunk = {0};
    AUTO_BUFFER struct buffer scratch = {0};
    do {
        if (!read_up_to(is_clone ? copy : source, MIN(CHUNK_SIZE, limit - object->size), &chunk))
            return false;
        hash_add(&hash, buffer_bytes(&chunk).data, chunk.length);
        object->size += chunk.length;
        if (is_clone || chunk.length == 0)
            continue;
        if (!write_chunk(store, buffer_bytes(&chunk), copy, &scratch))
            return false;
    } while (chunk.length == CHUNK_SIZE);
    hash_finish(&hash, object->id.bytes);
    object->stored_size = (uint64_t)lseek(copy, 0, SEEK_CUR);
    return ftruncate(copy, (off_t)object->stored_size) == 0;
}

static bool add_large_file(struct store *store, int source, const char *temporary,
                           struct object *object, struct error *error)
{
    AUTO_CLOSE const int copy = openat(store->objects, temporary,
                                       O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (copy < 0)
        return error_set(error, "cannot write in %s: %m", store->folder);
    if (!fill_file(store, source, copy, object))
        return error_set(error, "cannot copy to %s: %m", store->folder);
    bool exists;
    if (!find_row(store, &object->id, &exists, error))
        return false;
    if (exists)
        return true;
    char name[NAME_SIZE];
    name_file(object, name);
    if (fsync(copy) < 0)
        return error_set(error, "cannot write in %s: %m", store->folder);
    if (renameat(store->objects, temporary, store->objects, name) < 0)
        return error_set(error, "cannot write in %s: %m", store->folder);
    if (fsync(store->objects) < 0)
        return error_set(error, "cannot write in %s: %m", store->folder);
    return add_row(store, object, reader_of(""), error);
}

bool objects_add_file(struct store *store, int file, uint64_t *size, struct object_id *id,
                      struct error *error)
{
    if (*size <= CHUNK_SIZE) {
        AUTO_BUFFER struct buffer content = {0};
        if (!read_up_to(file, *size, &content))
            return error_set(error, "%m");
        *size = content.length;
        return objects_add(store, buffer_bytes(&content), id, error);
    }
    /* The store is locked, so only our own threads add files, each from its own descriptor. */
    AUTO_FREE char *temporary = memory_format("new-%d", file);
    struct object object = {.size = *size};
    const bool added = add_large_file(store, file, temporary, &object, error);
    unlinkat(store->objects, temporary, 0);
    *size = object.size;
    *id = object.id;
    return added;
}

static bool is_zero(struct reader bytes)
{
    return bytes.length > 0 && bytes.data[0] == 0 &&
           memcmp(bytes.data, bytes.data + 1, bytes.length - 1) == 0;
}

/* A chunk of zeros becomes a hole, so that a sparse file comes back sparse. */
static bool drain(struct sink *sink, struct reader piece, struct error *error)
{
    hash_add(&sink->hash, piece.data, piece.length);
    if (sink->buffer) {
        buffer_add(sink->buffer, piece.data, piece.length);
        return true;
    }
    if (piece.length == CHUNK_SIZE && is_zero(piece)) {
        if (ftruncate(sink->file, lseek(sink->file, CHUNK_SIZE, SEEK_CUR)) < 0)
            return error_set(error, "%m");
        return true;
    }
    if (!fd_write_all(sink->file, piece))
        return error_set(error, "%m");
    return true;
}

static bool damaged(const struct store *store, struct error *error)
{
    return error_set(error, "an object in %s is damaged or missing", store->folder);
}

static bool read_chunk(struct store *store, const struct object *object, int file, size_t size,
                       struct buffer *out)
{
    if (object->encoding == ENCODING_CLONE)
        return read_up_to(file, size, out);
    uint32_t length;
    if (read(file, &length, sizeof length) != sizeof length)
        return false;
    AUTO_BUFFER struct buffer frame = {0};
    if (!read_up_to(file, MIN(le32toh(length), MAX_FRAME_SIZE), &frame))
        return false;
    out->length = 0;
    return compression_unpack(&store->compression, buffer_bytes(&frame), size, out);
}

static bool copy_file(struct store *store, const struct object *object, struct sink *sink,
                      struct error *error)
{
    char name[NAME_SIZE];
    name_file(object, name);
    AUTO_CLOSE const int file = openat(store->objects, name, O_RDONLY | O_CLOEXEC);
    /* The content of a clone is still read, to check its hash. */
    const bool is_cloned = object->encoding == ENCODING_CLONE && !sink->buffer &&
                           ioctl(sink->file, FICLONE, file) == 0;
    AUTO_BUFFER struct buffer chunk = {0};
    for (uint64_t done = 0; done < object->size; done += CHUNK_SIZE) {
        if (!read_chunk(store, object, file, MIN(CHUNK_SIZE, object->size - done), &chunk))
            return damaged(store, error);
        if (is_cloned)
            hash_add(&sink->hash, buffer_bytes(&chunk).data, chunk.length);
        else if (!drain(sink, buffer_bytes(&chunk), error))
            return false;
    }
    return true;
}

static bool copy_row(struct store *store, const struct object *object, struct reader frame,
                     struct sink *sink, struct error *error)
{
    AUTO_BUFFER struct buffer content = {0};
    if (!compression_unpack(&store->compression, frame, object->size, &content))
        return damaged(store, error);
    return drain(sink, buffer_bytes(&content), error);
}

static bool copy_object(struct store *store, const struct object_id *id, uint64_t limit,
                        struct sink *sink, struct error *error)
{
    struct object object = {.id = *id};
    AUTO_BUFFER struct buffer frame = {0};
    struct sql_rows rows =
        database_query(&store->database, "SELECT size, encoding, data FROM objects WHERE id = ?",
                       SQL_VALUES(SQL_OF_ID(id)));
    const bool found = database_next(&rows);
    if (found) {
        object.size = (uint64_t)database_number(&rows, 0);
        object.encoding = (enum encoding)database_number(&rows, 1);
        const struct reader data = database_bytes(&rows, 2);
        buffer_add(&frame, data.data, data.length);
    }
    if (!database_end(&rows, error))
        return false;
    if (!found)
        return damaged(store, error);
    if (object.size > limit)
        return error_set(error, "an object in %s is too large to read", store->folder);
    sink->hash = hash_start(HASH_SHA256);
    const bool copied = object.encoding == ENCODING_ROW
                            ? copy_row(store, &object, buffer_bytes(&frame), sink, error)
                            : copy_file(store, &object, sink, error);
    if (!copied)
        return false;
    hash_finish(&sink->hash, object.id.bytes);
    if (!objects_same_id(&object.id, id))
        return damaged(store, error);
    return true;
}

bool objects_read(struct store *store, const struct object_id *id, size_t limit, struct buffer *out,
                  struct error *error)
{
    buffer_free(out);
    return copy_object(store, id, limit, &(struct sink){.buffer = out}, error);
}

bool objects_write_file(struct store *store, const struct object_id *id, int file,
                        struct error *error)
{
    return copy_object(store, id, UINT64_MAX, &(struct sink){.file = file}, error);
}

static bool parse_file_name(const char *name, struct object_id *id)
{
    enum { HEX_LENGTH = 2 * OBJECT_ID_SIZE };
    if (strspn(name, "0123456789abcdef") != HEX_LENGTH)
        return false;
    struct base16_decode_ctx decoder;
    base16_decode_init(&decoder);
    size_t length = OBJECT_ID_SIZE;
    return base16_decode_update(&decoder, &length, id->bytes, HEX_LENGTH, name);
}

bool objects_remove_unlisted(struct store *store, struct error *error)
{
    DIR *listing = fdopendir(openat(store->objects, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!listing)
        return error_set(error, "cannot list %s: %m", store->folder);
    bool succeeded = true;
    for (const struct dirent *entry = readdir(listing); entry && succeeded;
         entry = readdir(listing)) {
        struct object_id id;
        bool exists = false;
        if (parse_file_name(entry->d_name, &id))
            succeeded = find_row(store, &id, &exists, error);
        if (succeeded && !exists && entry->d_name[0] != '.')
            unlinkat(store->objects, entry->d_name, 0);
    }
    closedir(listing);
    return succeeded;
}
