/*
 * Reads refs, reflogs and the index of a git folder in a snapshot, without running git. The files
 * are hostile: what is malformed or too large counts as missing, and only a store that cannot be
 * read is a failure. `folder` may be NULL, for a git folder that does not exist.
 */
#pragma once

#include "common/memory.h"
#include "launcher/snapshot/tree.h"

struct git_ref {
    char *name;  /* such as "refs/heads/main" */
    char *value; /* an object id in hexadecimal, or "ref: NAME" */
};

struct git_refs {
    struct git_ref *items; /* sorted by name, with strcmp() */
    size_t count;
};

#define AUTO_GIT_REFS __attribute__((cleanup(git_state_free_refs)))

/* Reads all refs under refs/, loose and packed. A malformed loose ref hides a packed one. */
bool git_state_refs(struct store *store, const struct tree_entry *folder, struct git_refs *out,
                    struct error *error);

/* Parses the file packed-refs. Leaves out the names that git would refuse. */
void git_state_parse_packed_refs(struct reader file, struct git_refs *out);

/* Parses a loose ref or HEAD. Returns its value for the caller to free, or NULL if malformed. */
char *git_state_parse_ref(struct reader file);

/* Returns the value of a ref, or NULL. */
const char *git_state_ref(const struct git_refs *refs, const char *name);

/* Reads a file of the git folder, such as "HEAD" or "logs/refs/stash". A missing one is empty. */
bool git_state_file(struct store *store, const struct tree_entry *folder, const char *path,
                    struct buffer *out, struct error *error);

struct reflog_line {
    struct reader whole; /* with no newline */
    struct reader old_id;
    struct reader new_id;
    struct reader message;
};

/* Takes the next well-formed line of a reflog. Returns false at the end. */
bool git_state_next_reflog_line(struct reader *reflog, struct reflog_line *out);

/*
 * Tells whether two index files stage the same content. `git status` rewrites the index with new
 * file times, which is no change. Either entry may be NULL. An index that is split, damaged or too
 * large is the same only as an identical file.
 */
bool git_state_same_index(struct store *store, const struct tree_entry *a,
                          const struct tree_entry *b, bool *same, struct error *error);

void git_state_free_refs(struct git_refs *refs);
