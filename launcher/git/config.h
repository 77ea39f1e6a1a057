/* Parses git's config files as git does. A sandboxed command may have written them. */
#pragma once

#include "common/reader.h"

enum { GIT_CONFIG_MAX_SIZE = 16 * 1024 * 1024, GIT_CONFIG_MAX_KEY = 4096 };

struct git_config_entry {
    /* SECTION.NAME or SECTION.SUBSECTION.NAME, in lower case but for the subsection. */
    const char *key;
    const char *value;    /* NULL for a key with no `=`, which git takes for true */
    struct reader text;   /* the entry in the file, from its name to the end of its last line */
    struct reader header; /* the header of its section in the file, with the brackets */
};

typedef void git_config_entry_visitor(const struct git_config_entry *entry, void *context);

/*
 * Calls `visit` for each entry, and follows no include. Like git, stops and fails at the first
 * mistake. A key longer than GIT_CONFIG_MAX_KEY counts as one.
 */
bool git_config_parse(struct reader text, git_config_entry_visitor *visit, void *context);

/* `key` is that of a git_config_entry. A key with no `=` has the value "true". */
typedef void git_config_visitor(const char *key, const char *value, void *context);

/* Parses a file. Fails if the file cannot be read, or has a mistake. */
bool git_config_visit(const char *path, git_config_visitor *visit, void *context);

/* Tells whether a key matches "SECTION.NAME", or "SECTION.*.NAME" with any subsection. */
bool git_config_key_is(const char *key, const char *pattern);

/* Reads a boolean in one of its usual spellings. Fails for any other value. */
bool git_config_boolean(const char *value, bool *out);
