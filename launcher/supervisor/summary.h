/* The summary that is printed on stderr when a run ends. An uneventful run prints nothing. */
#pragma once

#include "allowlist/advice.h"
#include "common/memory.h"
#include "common/message.h"
#include "router/refused_ports.h"

struct summary {
    struct summary_line *lines;
    size_t count;
    struct strings learnt;  /* the rules that --learn found to be missing */
    bool is_strict;         /* the rule for an unlisted host is read-only */
    struct strings in_urls; /* the names of the secrets whose placeholders were sent in a URL */
    bool is_complete;       /* the proxy has sent its final message */
    uint64_t uncounted;     /* refusals and learnt hosts that the proxy had no counter for */
    struct refused_ports host_ports; /* refused inside, while the host has a server there */
};

/* Adds one of the proxy's final reports, and ignores other messages. No field is trusted. */
void summary_add(struct summary *summary, const struct message *message);

void summary_print_refusals(const struct summary *summary, const char *log_path);

/* Returns the rules that would allow the refusals that summary_print_refusals shows. */
struct strings summary_missing_rules(const struct summary *summary);

void summary_print_learnt(const struct summary *summary);

/* Names the placeholders that were sent in a URL. */
void summary_print_placeholders(const struct summary *summary);

/* Warns of changed files that can run code outside the sandbox. */
void summary_print_changes(const struct strings *changed);

void summary_free(struct summary *summary);
