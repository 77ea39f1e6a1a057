/*
 * The objects of a store: file contents, link targets and trees, each named by its SHA-256. Small
 * ones are compressed rows of the index. Large ones are files: reflinks if possible, or else
 * compressed. Several threads may use a store at once.
 */
#pragma once

#include "common/buffer.h"
#include "launcher/snapshot/store.h"

enum { OBJECT_ID_SIZE = 32 };

struct object_id {
    uint8_t bytes[OBJECT_ID_SIZE];
};

#define SQL_OF_ID(id) SQL_OF_BYTES((id)->bytes, OBJECT_ID_SIZE)

static inline bool objects_same_id(const struct object_id *a, const struct object_id *b)
{
    return memcmp(a->bytes, b->bytes, OBJECT_ID_SIZE) == 0;
}

/* Reads an id from a column of the current row. */
struct object_id objects_column_id(const struct sql_rows *rows, int column);

bool objects_add(struct store *store, struct reader content, struct object_id *id,
                 struct error *error);

/* Like objects_add(), for a tree. Trees are kept together, as a later snapshot reads only them. */
bool objects_add_tree(struct store *store, struct reader content, struct object_id *id,
                      struct error *error);

/* Adds up to `*size` bytes of a regular file, and sets `*size` to how many there were. */
bool objects_add_file(struct store *store, int file, uint64_t *size, struct object_id *id,
                      struct error *error);

/* Replaces `out` with an object. Fails if it is damaged, or longer than `limit`. */
bool objects_read(struct store *store, const struct object_id *id, size_t limit, struct buffer *out,
                  struct error *error);

/* Writes an object to an empty file. Fails if the object is damaged. */
bool objects_write_file(struct store *store, const struct object_id *id, int file,
                        struct error *error);

/* Removes the files that the index does not list, such as those of an interrupted snapshot. */
bool objects_remove_unlisted(struct store *store, struct error *error);
