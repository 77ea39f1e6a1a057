/* What is said on stderr when a run ends. An uneventful run says nothing. */
#pragma once

#include "allowlist/advice.h"
#include "common/memory.h"
#include "common/message.h"

struct summary {
    struct summary_line *lines;
    size_t count;
    struct strings learnt; /* rules */
    bool is_complete;      /* the proxy lived to send all of it */
    uint64_t uncounted;    /* refusals and learnt hosts that had no room in a tally */
};

/* Takes in a tally or the last message from the proxy, trusting none of its fields. */
void summary_add(struct summary *summary, const struct message *message);

void summary_print_refusals(const struct summary *summary, const char *log_path);
/* The rules that would allow those of them that are shown. */
struct strings summary_missing_rules(const struct summary *summary);

void summary_print_learnt(const struct summary *summary);
void summary_print_changes(const struct strings *changed);

void summary_free(struct summary *summary);
