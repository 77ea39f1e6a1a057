/* Command-line options. One table per group drives both parsing and --help. */
#pragma once

#include "common/memory.h"

/* Stores one value into the field that the option names. A bare flag gets "true". */
typedef bool option_parser(const char *value, void *field, struct error *error);

struct option_spec {
    const char *name;       /* NULL ends a table */
    const char *value_name; /* NULL for a flag */
    option_parser *parse;
    size_t offset;
    const char *help;
    const char *section; /* the section in settings files, if the option is also a key there */
    unsigned traits;     /* flags that describe such a key */
};

struct option_group {
    const char *title;               /* NULL continues the group before */
    const struct option_spec *specs; /* NULL ends a list of groups */
    void *target;                    /* the struct that each option's `offset` refers to */
    /* If set, this callback gets each value in place of `parse`, to save it for parsing later. */
    void (*keep)(void *target, const struct option_spec *spec, const char *value);
    size_t count; /* the number of `specs`, if they are part of a longer table; otherwise 0 */
    const size_t *indexes; /* if set, which `count` entries of `specs` make up the group */
};

struct usage {
    const char *command;
    const char *text;      /* what --help prints above the options */
    bool stops_at_operand; /* the first operand ends the options */
    int failure_status;    /* the exit status for bad usage */
};

/* Parsers, each with the type of the field that it fills. */
option_parser options_flag;     /* bool */
option_parser options_text;     /* const char * */
option_parser options_list;     /* struct strings */
option_parser options_duration; /* int64_t, in milliseconds; a bare number is seconds */

/* Parses `arguments` into the groups' targets, and returns the operands. Errors and --help exit. */
struct strings options_parse(const struct usage *usage, const struct option_group *groups,
                             char *const *arguments);

/* Like options_parse(), but returns only the operands before `--`, and adds the rest to `paths`. */
struct strings options_parse_with_paths(const struct usage *usage,
                                        const struct option_group *groups, char *const *arguments,
                                        struct strings *paths);

/* Reports bad usage, points to --help, and exits. */
_Noreturn void options_fail(const struct usage *usage, const char *format, ...) PRINTF_LIKE(2, 3);
