/* Gathers the rules in force from all their sources, and keeps each file's last good text. */
#pragma once

#include "allowlist/policy.h"
#include "launcher/config/allowlist_file.h"
#include "launcher/config/load.h"
#include "launcher/util/sha256.h"

#include <sys/stat.h>

enum { RULESET_HASH_SIZE = sizeof "sha256:" - 1 + SHA256_HEX_SIZE };

/* Places in `files`. The lists of outer projects follow, and give only their deny rules. */
enum { RULESET_USER, RULESET_PROJECT, RULESET_FIRST_OUTER };

struct ruleset_file {
    struct allowlist_file list;
    struct buffer text;
    struct policy
        *retained;    /* restrictions that hold beside `text` until the file settles; or NULL */
    struct stat read; /* how it was just before it was last read; zero if it was missing */
    struct stat seen; /* and when it was last looked at */
    bool is_changing; /* that look found it different from the one before */
};

struct ruleset {
    const struct settings *settings;
    struct ruleset_file *files;
    size_t file_count;
    struct policy *policy;
};

#define AUTO_RULESET __attribute__((cleanup(ruleset_free)))

/* Fails at the first bad line or unreadable file. */
bool ruleset_load(const struct config *config, struct ruleset *out, struct error *error);

/* Makes a new policy with this text for one file, and takes the text over. Failure changes nothing.
 */
bool ruleset_replace(struct ruleset *rules, struct ruleset_file *file, struct buffer *text,
                     struct error *error);

/* The same, but the file's present deny rules, and those with `methods=` or `path=`, still hold. */
bool ruleset_replace_keeping_restrictions(struct ruleset *rules, struct ruleset_file *file,
                                          struct buffer *text);

/* Adds the valid deny rules in `text` until the next ruleset_replace. Returns whether any was new.
 */
bool ruleset_add_denials(struct ruleset *rules, struct ruleset_file *file, struct reader text);

/* A hash of the rules in their canonical spelling, in order. */
void ruleset_hash(const struct policy *policy, char out[RULESET_HASH_SIZE]);

void ruleset_free(struct ruleset *rules);
