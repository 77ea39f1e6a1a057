/* The rules of a live run, as its responder sends them and as `sbx-net` inside reads them. */
#pragma once

#include "allowlist/decision.h"
#include "common/buffer.h"

#include <jansson.h>

struct run_rules {
    struct policy *policy;
    struct policy *of_project; /* only the rules of the project's list */
    json_t *answers;           /* for the run: from a plain rule to whether it is allowed */
    enum unlisted unlisted;
    bool is_own_address; /* the host that was asked about is an address of this machine */
};

#define AUTO_RUN_RULES __attribute__((cleanup(run_rules_free)))

void run_rules_write(const struct run_rules *rules, struct buffer *out);

/* Asks the run for its rules. `host` is the one that will be checked, or NULL. */
bool run_rules_fetch(const struct host *host, struct run_rules *out, struct error *error);

/* Decides as the run's proxy would, with the user's answers and --learn. */
struct decision run_rules_decide(const struct run_rules *rules,
                                 const struct destination *destination);

void run_rules_free(struct run_rules *rules);
