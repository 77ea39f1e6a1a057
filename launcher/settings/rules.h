/* Gathers the rules in force from all their sources, and keeps each file's last good text. */
#pragma once

#include "allowlist/policy.h"
#include "launcher/config/layers.h"
#include "launcher/settings/digest.h"
#include "launcher/settings/lists.h"

#include <sys/stat.h>

enum { RULES_HASH_SIZE = sizeof "sha256:" - 1 + DIGEST_TEXT_SIZE };

/* Places in `files`. The lists of outer projects follow, and give only their deny rules. */
enum { RULES_USER, RULES_PROJECT, RULES_FIRST_OUTER };

struct rule_file {
    struct list list;
    struct buffer text;
    struct stat read; /* how it was just before it was last read; zero if it was missing */
    struct stat seen; /* and when it was last looked at */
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

/* Reads one file again and makes a new policy. If that fails, nothing changes. */
bool rules_reread(struct rules *rules, struct rule_file *file, struct error *error);

/* A hash of the rules in their canonical spelling, in order. */
void rules_hash(const struct policy *policy, char out[RULES_HASH_SIZE]);

void rules_free(struct rules *rules);
