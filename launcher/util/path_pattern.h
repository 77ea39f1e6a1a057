/*
 * Path patterns in the syntax of gitignore: *, ?, [...], **, backslash escapes and a trailing
 * slash. Matching does no I/O, and takes one step for each name in the path.
 */
#pragma once

#include "common/memory.h"

#include <stdint.h>

enum { PATH_PATTERN_MAX_LENGTH = 8192, PATH_PATTERN_MAX_NAMES = 60 };

struct path_pattern {
    char *base;           /* the leading names that have no wildcard, as a plain path */
    struct strings names; /* the remaining names; empty if the pattern is just `base` */
    bool folders_only;
};

#define AUTO_PATH_PATTERN __attribute__((cleanup(path_pattern_free)))

/* A bit for each position in `names` that a path has reached. With 0, nothing below can match. */
typedef uint64_t path_pattern_state;

/* Tells whether the user meant `text` as a pattern: it has a wildcard, or an escaped wildcard. */
bool path_pattern_is_pattern(const char *text);

/* Returns the pattern that matches only `path`. */
char *path_pattern_escape(const char *path);

/* Makes a pattern absolute. A pattern with no slash before its end matches at any depth. */
char *path_pattern_anchor(const char *folder, const char *text);

/* Parses an absolute pattern. */
bool path_pattern_parse(const char *text, struct path_pattern *out, struct error *error);

/* Makes a pattern for everything inside some folders match those folders instead. */
void path_pattern_widen_to_folder(struct path_pattern *pattern);

/* Returns the state at the pattern's base. */
path_pattern_state path_pattern_start(const struct path_pattern *pattern);

/* Returns the state at the entry `name` of the folder that has `state`. */
path_pattern_state path_pattern_step(const struct path_pattern *pattern, path_pattern_state state,
                                     const char *name);

/* Tells whether the path that has `state` matches. */
bool path_pattern_accepts(const struct path_pattern *pattern, path_pattern_state state,
                          bool is_folder);

/* Tells whether something inside the folder that has `state` can match. */
bool path_pattern_goes_deeper(const struct path_pattern *pattern, path_pattern_state state);

/* Tells whether the pattern matches `path` itself, which must have no dot or doubled slash. */
bool path_pattern_matches(const struct path_pattern *pattern, const char *path, bool is_folder);

void path_pattern_free(struct path_pattern *pattern);

/* Returns the state after every name of `path`, which must lie within the pattern's base. */
path_pattern_state path_pattern_follow(const struct path_pattern *pattern, const char *path);
