/* Reads the two versions of a changed file, and compares their lines. */
#pragma once

#include "launcher/diff/report.h"
#include "launcher/util/line_diff.h"

enum { CONTENT_MAX_MIB = 64 };

enum content_form {
    CONTENT_SAME, /* nothing is read */
    CONTENT_TEXT,
    CONTENT_BINARY,
    CONTENT_TOO_MANY_LINES,
    CONTENT_TOO_LARGE, /* nothing is read */
};

struct content {
    enum content_form form;
    struct buffer old;
    struct buffer new;
    struct line_diff lines; /* This field and the counts are set for CONTENT_TEXT only. */
    uint64_t added;
    uint64_t deleted;
};

#define AUTO_CONTENT __attribute__((cleanup(content_free)))

/* Tells whether an entry is a file or a link. NULL is neither. */
bool content_exists(const struct tree_entry *entry);

/* Returns the size of an entry's content, or 0 if it has none. */
uint64_t content_size(const struct tree_entry *entry);

/* An entry that is NULL, or has no content, counts as empty. */
bool content_read(struct store *store, const struct tree_entry *old, const struct tree_entry *new,
                  struct content *out, struct error *error);

/* Tells whether git would take a file for binary. One that is too large to read counts as such. */
bool content_is_binary(struct store *store, const struct tree_entry *entry, bool *out,
                       struct error *error);

void content_free(struct content *content);
