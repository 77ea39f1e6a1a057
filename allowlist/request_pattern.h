/*
 * The `methods=` and `path=` of a rule, and how a request is matched against them.
 *
 * Servers differ in how they normalize encoded slashes, doubled slashes, `;` parameters and more.
 * So a path is normalized in each of those ways: an allow rule has to match all the results, and a
 * deny rule only one.
 */
#pragma once

#include "common/error.h"
#include "common/reader.h"

enum {
    REQUEST_PATTERN_MAX_METHODS = 128,
    REQUEST_PATTERN_MAX_PATH = 384,
    REQUEST_PATTERN_MAX_CHECKED = 8192
};

enum request_pattern_use { REQUEST_PATTERN_TO_ALLOW, REQUEST_PATTERN_TO_DENY };

/*
 * Returns the list in upper case, sorted and without repeats, for the caller to free. Returns NULL
 * if the list is invalid.
 */
char *request_pattern_parse_methods(struct reader text, struct error *error);

/* Returns a copy for the caller to free, or NULL if the pattern is invalid. */
char *request_pattern_parse_path(struct reader text, struct error *error);

/* Tells whether the comma-separated list has `method`. A deny rule ignores letter case. */
bool request_pattern_has_method(const char *methods, struct reader method,
                                enum request_pattern_use use);

/*
 * Tells whether a path, without its query, can be checked against a pattern: the path has no dot
 * segment, odd escape or other syntax that could lead a server to a different path.
 */
bool request_pattern_can_check(struct reader path);

/* Matches plain text against a pattern in which * stands for any text. */
bool request_pattern_glob(struct reader pattern, struct reader text);

/* `path` must have passed request_pattern_can_check. */
bool request_pattern_matches_path(const char *pattern, struct reader path,
                                  enum request_pattern_use use);
