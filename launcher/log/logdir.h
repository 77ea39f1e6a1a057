/* Finds, lists and prunes the files in the log folder, which has one log for each run. */
#pragma once

#include "common/memory.h"

#include <stdint.h>

#define LOGDIR_SUFFIX ".jsonl"

/* Lists the paths of the logs, oldest first. */
bool logdir_list(const char *folder, struct strings *out, struct error *error);

/* Returns the name of the run that a log of the folder belongs to. */
char *logdir_run_name(const char *log);

/* Tells whether an operand is a file, and not a part of a run's name. */
bool logdir_names_file(const char *name);

/* Finds the log of the run whose name starts or ends with `part`; with NULL, of the latest run. */
char *logdir_find(const char *folder, const char *part, struct error *error);

/* Prints a line or a JSON object for each run, reading only the two ends of its log. */
void logdir_print(const struct strings *logs, bool json);

/* Removes the logs that were last written at least `age_ms` ago, except those of live runs. */
bool logdir_prune(const struct strings *logs, int64_t age_ms, size_t *removed, struct error *error);
