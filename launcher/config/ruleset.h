/* Builds the network policy from all its sources, and keeps each file's last valid text. */
#pragma once

#include "allowlist/policy.h"
#include "launcher/config/allowlist_file.h"
#include "launcher/config/load.h"
#include "launcher/util/sha256.h"

#include <sys/stat.h>

enum { RULESET_HASH_SIZE = sizeof "sha256:" - 1 + SHA256_HEX_SIZE };

/* Indexes into `files`. The allowlists of outer projects come last, and add only deny rules. */
enum { RULESET_USER, RULESET_PROJECT, RULESET_FIRST_OUTER };

struct ruleset_file {
    struct allowlist_file list;
    struct buffer text;
    /* Restrictions that apply in addition to `text` until the file stops changing, or NULL. */
    struct policy *retained;
    struct stat
        status_at_read; /* the file's status just before the last read; zero if it was missing */
    struct stat status_at_poll; /* the file's status at the last poll */
    bool is_changing;           /* the status differed between the last two polls */
};

struct ruleset {
    const struct settings *settings;
    struct ruleset_file *files;
    size_t file_count;
    struct strings answers; /* rules that the user gave as answers, for this run only */
    struct policy *policy;
};

#define AUTO_RULESET __attribute__((cleanup(ruleset_free)))

/* Fails at the first bad line or unreadable file. */
bool ruleset_load(const struct config *config, struct ruleset *out, struct error *error);

/*
 * Rebuilds the policy with new text for one file, and takes ownership of `text`. A failure changes
 * nothing.
 */
bool ruleset_replace(struct ruleset *rules, struct ruleset_file *file, struct buffer *text,
                     struct error *error);

/*
 * Like ruleset_replace(), but the file's current deny rules, and its rules with `methods=` or
 * `path=`, stay in force.
 */
bool ruleset_replace_keeping_restrictions(struct ruleset *rules, struct ruleset_file *file,
                                          struct buffer *text);

/*
 * Enforces the valid deny rules in `text` until the next ruleset_replace(). Returns whether any
 * rule was new.
 */
bool ruleset_add_denials(struct ruleset *rules, struct ruleset_file *file, struct reader text);

/* Adds a rule to `answers`, and rebuilds the policy. A failure changes nothing. */
bool ruleset_add_answer(struct ruleset *rules, const char *rule, struct error *error);

/* Hashes the rules in their canonical spelling, in order. */
void ruleset_hash(const struct policy *policy, char out[RULESET_HASH_SIZE]);

void ruleset_free(struct ruleset *rules);
