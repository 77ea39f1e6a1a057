/* Adds and removes lines in the text of an allowlist, and leaves every other byte as it is. */
#pragma once

#include "common/buffer.h"
#include "common/memory.h"

struct edit {
    const char *source; /* the file's name, for errors */
    bool remove;
    struct strings rules;   /* each as rule_format writes it */
    struct strings changed; /* filled in: those that were added, or found and removed */
    bool lacking;           /* filled in: one that is to go was not found */
};

#define AUTO_EDIT __attribute__((cleanup(edit_free)))

/* Takes a `struct edit`. Fails if the text has a bad line, or lacks a rule that is to go. */
bool edit_apply(struct reader before, struct buffer *after, void *edit, struct error *error);

void edit_free(struct edit *edit);
