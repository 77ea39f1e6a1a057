/* The options of `sbx-net log`. */
#pragma once

#include "launcher/log/entry.h"
#include "launcher/util/options.h"

struct query {
    struct entry_filter filter;
    bool all;
    bool project;
    bool follow;
    bool json;
    bool summary;
    bool suggest;
    bool runs;
    int64_t prune_ms; /* negative without --prune */
};

extern const struct option_spec QUERY_FILTERS[];
extern const struct option_spec QUERY_REPORTS[];
