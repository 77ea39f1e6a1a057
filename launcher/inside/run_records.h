/* The log of a live run, as far as the command may see it. */
#pragma once

#include "common/error.h"

#include <jansson.h>
#include <stdint.h>

struct run_records_filter {
    const char *run;
    /* This may edit a record, and returns false to withhold it. */
    bool (*review)(const void *context, json_t *record);
    const void *context;
};

/* In the responder: sends the run's records from `log`, after the first `skip`. Closes `log`. */
bool run_records_send(int client, int log, const struct run_records_filter *filter, uint64_t skip);

/* The record is valid during the call, unless the function takes a reference. */
typedef void run_records_visitor(void *context, json_t *record);

/* In the client: visits the records after the first `*count`, and counts them. */
bool run_records_fetch(uint64_t *count, run_records_visitor *visit, void *context,
                       struct error *error);
