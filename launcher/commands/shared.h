/* Helpers for several subcommands: selecting an allowlist, --json, and reporting an error. */
#pragma once

#include "launcher/config/ruleset.h"
#include "launcher/util/options.h"
#include "launcher/util/print.h"

#include <jansson.h>

/* The arguments of a subcommand that works on one allowlist, and the list that they select. */
struct list_selection {
    struct config config;
    bool project;
    bool json;
    struct strings operands;
    struct allowlist_file list;
};

#define AUTO_LIST_SELECTION __attribute__((cleanup(shared_free_selection)))

/*
 * Parses the arguments and finds the list. Exits on any error. A `read_only` subcommand also takes
 * --json, and does not update the project index.
 */
void shared_select_list(struct list_selection *out, const struct usage *usage, bool read_only,
                        char *const *arguments);

void shared_free_selection(struct list_selection *selection);

/* The --json option. Its target is a bool. */
extern const struct option_spec SHARED_JSON_OPTION[];

/* Asks `question` on stderr, and tells whether the user typed y or yes. */
bool shared_confirm(const char *question);

/* Exits if an option of `run` was given, which cannot change the run that this process is in. */
void shared_refuse_settings_inside(const struct usage *usage, const struct settings *settings);

/* Fails unless `name` is the start or end of the name of the run that this process is in. */
bool shared_check_own_run(const char *name, struct error *error);

/* Reports an error, and returns the status for bad input. */
int shared_fail(const struct error *error);
