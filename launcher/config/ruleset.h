/* Gathers the rules in force from all their sources, and keeps each file's last good text. */
#pragma once

#include "allowlist/policy.h"
#include "launcher/config/allowlist_file.h"
#include "launcher/config/load.h"
#include "launcher/util/sha256.h"

#include <sys/stat.h>

enum { RULES_HASH_SIZE = sizeof "sha256:" - 1 + DIGEST_TEXT_SIZE };

/* Places in `files`. The lists of outer projects follow, and give only their deny rules. */
enum { RULES_USER, RULES_PROJECT, RULES_FIRST_OUTER };

struct rule_file {
    struct list list;
    struct buffer text;
    struct policy
        *retained;    /* restrictions that hold beside `text` until the file settles; or NULL */
    struct stat read; /* how it was just before it was last read; zero if it was missing */
    struct stat seen; /* and when it was last looked at */
    bool is_changing; /* that look found it different from the one before */
};

struct rules {
    const struct settings *settings;
    struct rule_file *files;
    size_t file_count;
    struct policy *policy;
};

#define AUTO_RULES __attribute__((cleanup(rules_free)))

/* Fails at the first bad line or unreadable file. */
bool rules_load(const struct layers *layers, struct rules *out, struct error *error);

/* Makes a new policy with this text for one file, and takes the text over. Failure changes nothing.
 */
bool rules_replace(struct rules *rules, struct rule_file *file, struct buffer *text,
                   struct error *error);

/* The same, but the file's present deny rules, and those with `methods=` or `path=`, still hold. */
bool rules_replace_keeping_restrictions(struct rules *rules, struct rule_file *file,
                                        struct buffer *text);

/* Adds the valid deny rules in `text` until the next rules_replace. Returns whether any was new. */
bool rules_add_denials(struct rules *rules, struct rule_file *file, struct reader text);

/* A hash of the rules in their canonical spelling, in order. */
void rules_hash(const struct policy *policy, char out[RULES_HASH_SIZE]);

void rules_free(struct rules *rules);
