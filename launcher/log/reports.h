/* Connections, bytes and refusals, added up per host. */
#pragma once

#include "launcher/log/entry.h"

/* Further hosts share one row. */
enum { TRAFFIC_MAX_HOSTS = 10000 };

struct traffic {
    void *by_host;
    struct traffic_row **rows;
    size_t count;
};

void traffic_add(struct traffic *traffic, const struct log_entry *entry);

/* Both list the hosts with the most bytes first. */
void traffic_print(struct traffic *traffic, bool coloured);
json_t *traffic_as_json(struct traffic *traffic);

void traffic_free(struct traffic *traffic);

enum { SUGGEST_MAX_RULES = 100000 };

/* Adds the entry's rule, if it has one, to the keys of `rules`. Fails if there is no room. */
bool suggest_add(json_t *rules, const struct log_entry *entry);
