/*
 * Path patterns in the syntax of gitignore: *, ?, [...], **, backslash escapes and a trailing
 * slash. Matching does no I/O, and takes one step for each name in the path.
 */
#pragma once

#include "common/memory.h"

#include <stdint.h>

enum { PATTERN_MAX_LENGTH = 8192, PATTERN_MAX_NAMES = 60 };

struct pattern {
    char *base;           /* the leading names that have no wildcard, as a plain path */
    struct strings names; /* the others; none if the pattern is just `base` */
    bool folders_only;
};

#define AUTO_PATTERN __attribute__((cleanup(pattern_free)))

/* The places in `names` that a path has reached, one bit each. With 0, nothing below can match. */
typedef uint64_t pattern_state;

/* Tells whether a path that the user wrote is meant as a pattern: it has a wildcard, or escapes
 * one. */
bool pattern_is_meant(const char *text);

/* The pattern that matches just this path. */
char *pattern_escape(const char *path);

/* Makes a pattern absolute. One with no slash before its end matches at any depth of `folder`. */
char *pattern_anchor(const char *folder, const char *text);

/* Parses an absolute pattern. */
bool pattern_parse(const char *text, struct pattern *out, struct error *error);

/* Makes a pattern for everything inside some folders match those folders instead. */
void pattern_widen_to_folder(struct pattern *pattern);

/* The state at the pattern's base. */
pattern_state pattern_start(const struct pattern *pattern);

/* The state at an entry of the folder that has `state`. */
pattern_state pattern_step(const struct pattern *pattern, pattern_state state, const char *name);

bool pattern_accepts(const struct pattern *pattern, pattern_state state, bool is_folder);

/* Tells whether something inside the folder that has `state` can match. */
bool pattern_goes_deeper(const struct pattern *pattern, pattern_state state);

/* Tells whether the pattern matches this very path, which has no dot or doubled slash. */
bool pattern_matches(const struct pattern *pattern, const char *path, bool is_folder);

void pattern_free(struct pattern *pattern);
