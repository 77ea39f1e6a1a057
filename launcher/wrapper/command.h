/* Reads a git command line, and runs the real git. */
#pragma once

#include "common/buffer.h"
#include "common/memory.h"

struct git_command {
    const char *git;        /* the real git */
    struct strings globals; /* the options before the command's name */
    const char *name;       /* NULL if there is none */
    struct strings words;   /* the name and what follows it */
};

/* `arguments` are those after argv[0]. */
struct git_command command_parse(const char *git, char *const *arguments);

/* Replaces the name by its alias. Fails if it has none. A shell alias gets the name "!". */
bool command_expand_alias(struct git_command *command);

/* Tells whether `word` is one of the words of `list`, which spaces separate. */
bool command_is_listed(const char *word, const char *list);

/* Tells whether one of the options in `list` comes before any "--". */
bool command_has_option(const struct git_command *command, const char *list);

/*
 * Runs git with the command's global options and `words`, which end in NULL, and appends its output
 * to `out`. Tells whether git succeeded. Its messages are dropped.
 */
bool command_query(const struct git_command *command, const char *const *words, struct buffer *out);

/* Like command_query, for one line of output, which the caller frees. Returns NULL on failure. */
char *command_query_line(const struct git_command *command, const char *const *words);
