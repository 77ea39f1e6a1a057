/*
 * The `methods=` and `path=` of a rule, and how a request's path is read.
 *
 * Servers differ on encoded slashes, doubled slashes, `;` parameters and more. So a path is read in
 * each of those ways: an allow rule has to match all readings, and a deny rule only one.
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

/* Returns the list in capitals, sorted and without repeats, or NULL. */
char *request_pattern_parse_methods(struct reader text, struct error *error);

/* Returns a copy, or NULL. */
char *request_pattern_parse_path(struct reader text, struct error *error);

bool request_pattern_has_method(const char *methods, struct reader method,
                                enum request_pattern_use use);

/* Tells whether a path, without its query, is free of all that could lead a server anywhere. */
bool request_pattern_can_check(struct reader path);

/* The path must be one that can be judged. */
bool request_pattern_matches_path(const char *pattern, struct reader path,
                                  enum request_pattern_use use);
