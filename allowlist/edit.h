/* Adds and removes lines in the text of an allowlist, and leaves every other byte unchanged. */
#pragma once

#include "common/buffer.h"
#include "common/memory.h"

struct edit {
    const char *source; /* the file's name, for errors */
    bool remove;
    struct strings rules;   /* in the spelling of rule_format */
    struct strings changed; /* output: the rules that were added or removed */
    bool rule_not_found;    /* output: a rule to remove was not found */
};

#define AUTO_EDIT __attribute__((cleanup(edit_free)))

/*
 * Writes the edited text to `after`. `edit` points to a `struct edit`. Fails if the text has a bad
 * line, or lacks a rule that is to be removed.
 */
bool edit_apply(struct reader before, struct buffer *after, void *edit, struct error *error);

void edit_free(struct edit *edit);
