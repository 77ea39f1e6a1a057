/* How the commands that work on one allowlist choose it. */
#pragma once

#include "launcher/config/ruleset.h"
#include "launcher/util/options.h"
#include "launcher/util/print.h"
#include <jansson.h>

struct chosen {
    struct layers layers;
    bool project;
    bool json;
    struct strings operands;
    struct list list;
};

#define AUTO_CHOSEN __attribute__((cleanup(choose_free)))

/* Parses the arguments, with --json if `reports`, and finds the list. Exits on any error. */
void choose_list(struct chosen *out, const struct usage *usage, bool reports,
                 char *const *arguments);

void choose_free(struct chosen *chosen);

/* The --json option. Its target is a bool. */
extern const struct option_spec OUTPUT_OPTIONS[];

/* Reports an error, and returns the status for bad input. */
int output_failure(const struct error *error);
