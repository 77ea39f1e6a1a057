/* The `push=`, `mutations=` and `repos=` of a rule, and how names are matched against them. */
#pragma once

#include "common/error.h"
#include "common/reader.h"

enum { PROTOCOL_PATTERN_MAX_LENGTH = 512 };

/* Each of these returns a copy for the caller to free, or NULL if the text is invalid. */
char *protocol_pattern_parse_push(struct reader text, struct error *error);
char *protocol_pattern_parse_mutations(struct reader text, struct error *error);
char *protocol_pattern_parse_repos(struct reader text, struct error *error);

/* `repository` is a URL's path with no slash at either end. A final ".git" makes no difference. */
bool protocol_pattern_has_repository(const char *push, struct reader repository);

/* `ref` is a full name, such as refs/heads/main. */
bool protocol_pattern_has_ref(const char *push, const char *ref, bool is_deletion);

/* Tells whether a comma-separated list has exactly this name. */
bool protocol_pattern_has_name(const char *list, const char *name);

/* Likewise in any letter case, as forges compare the names of repositories. */
bool protocol_pattern_has_repo(const char *list, const char *name);
