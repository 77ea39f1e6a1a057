/* The reports of `sbx-net log`: traffic per host (--summary), and missing rules (--suggest). */
#pragma once

#include "launcher/log/entry.h"

/* Hosts beyond this limit share one row. */
enum { REPORTS_TRAFFIC_MAX_HOSTS = 10000 };

struct traffic_report {
    void *by_host; /* a tsearch tree of the rows */
    struct traffic_row **rows;
    size_t count;
};

void reports_traffic_add(struct traffic_report *traffic, const struct log_entry *entry);

/* Both list the hosts with the most bytes first. */
void reports_traffic_print(struct traffic_report *traffic, bool coloured);
json_t *reports_traffic_as_json(struct traffic_report *traffic);

void reports_traffic_free(struct traffic_report *traffic);

enum { REPORTS_SUGGEST_MAX_RULES = 100000 };

/* Adds the rule that the entry lacked, if any, to the keys of `rules`. Fails if `rules` is full. */
bool reports_suggest_add(json_t *rules, const struct log_entry *entry);
