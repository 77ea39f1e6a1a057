/*
 * What sbx-net remembers about the copies in a volume. It is kept in VOLUME.copies-1, beside the
 * volume, where no command can reach it:
 *
 *   index      for each copy, the identity of the host's file and of the copy when it was made
 *   base-NAME  the host's version of a `copy-merge` file at the last merge
 *   replaced/  the sandbox's versions of files that the host's have replaced
 */
#pragma once

#include "launcher/util/path.h"

/* A command can restore a file's size and mtime, but not its ctime. */
struct file_identity {
    uint64_t inode;
    uint64_t size;
    uint64_t modified_ns;
    uint64_t changed_ns;
};

struct copy_record {
    char *name; /* relative to the volume */
    struct file_identity host;
    struct file_identity copy;
    bool is_listed; /* the current list has this name */
};

struct copy_records {
    char *folder;
    int lock;
    struct copy_record *items;
    size_t count;
    size_t sorted_count; /* the items that were loaded */
    bool has_changed;
    char *replaced; /* this start's folder in replaced/, once it has one */
    char *first_replaced;
    size_t replaced_count;
};

#define AUTO_COPY_RECORDS __attribute__((cleanup(copy_records_close)))

struct file_identity copy_records_identity(const struct stat *status);
bool copy_records_match(const struct file_identity *identity, const struct stat *status);

/* Locks the volume's records against other starts, until they are closed. */
bool copy_records_open(const char *volume, struct copy_records *out, struct error *error);

bool copy_records_load(struct copy_records *records, struct error *error);

/* Returns the loaded record of this name, or else a new one. It is valid until the next call. */
struct copy_record *copy_records_get(struct copy_records *records, const char *name);

/* Writes the index if it has changed, without the records that are not listed. */
bool copy_records_save(struct copy_records *records, struct error *error);

/*
 * Keeps the entry `name` of the volume in replaced/. `parent` is the entry's folder. A file may
 * also stay where it is, so that a live run finds no gap before the caller replaces or removes it.
 */
bool copy_records_set_aside(struct copy_records *records, int parent, const char *name);

/* Tells the user what was set aside, and unlocks. */
void copy_records_close(struct copy_records *records);
