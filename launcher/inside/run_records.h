/* The log of a live run, as far as the command may see it. */
#pragma once

#include "common/error.h"

#include <jansson.h>
#include <stdint.h>

/* In the responder: sends the run's records from the file `log`, after the first `skip`. */
bool run_records_send(int client, int log, const char *run, uint64_t skip);

/* The record is valid during the call, unless the function takes a reference. */
typedef void run_records_visitor(void *context, json_t *record);

/* In the client: visits the records after the first `*count`, and counts them. */
bool run_records_fetch(uint64_t *count, run_records_visitor *visit, void *context,
                       struct error *error);
