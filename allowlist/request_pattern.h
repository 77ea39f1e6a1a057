/*
 * The `methods=` and `path=` of a rule, and how a request's path is read.
 *
 * Servers differ on encoded slashes, doubled slashes, `;` parameters and more. So a path is read in
 * each of those ways: an allow rule has to match all readings, and a deny rule only one.
 */
#pragma once

#include "common/error.h"
#include "common/reader.h"

enum { PATTERN_MAX_METHODS = 128, PATTERN_MAX_PATH = 384, PATTERN_MAX_JUDGED = 8192 };

enum pattern_use { PATTERN_TO_ALLOW, PATTERN_TO_DENY };

/* Returns the list in capitals, sorted and without repeats, or NULL. */
char *pattern_parse_methods(struct reader text, struct error *error);

/* Returns a copy, or NULL. */
char *pattern_parse_path(struct reader text, struct error *error);

bool pattern_has_method(const char *methods, struct reader method, enum pattern_use use);

/* Tells whether a path, without its query, is free of all that could lead a server anywhere. */
bool pattern_can_judge(struct reader path);

/* The path must be one that can be judged. */
bool pattern_matches_path(const char *pattern, struct reader path, enum pattern_use use);
