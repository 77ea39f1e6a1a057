/* Collects the latest refusals of a run from its log, for `sbx-net why`. */
#pragma once

#include "allowlist/advice.h"
#include "launcher/log/entry.h"

/* Programs probe many files, so those have a limit of their own and cannot crowd out the hosts. */
enum { REFUSALS_MAX_OF_NETWORK = 10, REFUSALS_MAX_OF_FILES = 10 };

struct logged_refusal {
    json_t *record; /* the latest of its repeats */
    char *key;      /* the same for all its repeats */
    uint64_t count;
    bool is_of_file;
    bool has_valid_host; /* else the host is only text to show */
    struct refusal refusal;
};

struct refusals {
    struct entry_reader entries;
    struct logged_refusal items[REFUSALS_MAX_OF_NETWORK + REFUSALS_MAX_OF_FILES]; /* oldest first */
    size_t count;
    bool has_more; /* earlier ones were dropped */
    bool is_strict;
};

#define AUTO_REFUSALS __attribute__((cleanup(refusals_free)))

/* The records of a log must be passed in order. */
void refusals_add(struct refusals *refusals, json_t *record);

/* Writes the rule that would allow a refusal of the network. Fails if there is none to suggest. */
bool refusals_suggest_rule(const struct refusals *refusals, const struct logged_refusal *item,
                           char out[RULE_TEXT_SIZE]);

void refusals_free(struct refusals *refusals);
