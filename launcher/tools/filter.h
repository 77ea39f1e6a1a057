/*
 * Copies a package manager's settings without the credentials, and without comments, where people
 * keep old ones. A filter fails if it cannot tell credentials from other settings. The text must
 * hold no NUL byte.
 */
#pragma once

#include "common/buffer.h"
#include "common/memory.h"

/*
 * `variables` names those that the user has given the command, as secrets or by `env`. A credential
 * that only refers to one of them is kept.
 */
typedef bool filter_function(struct reader text, const struct strings *variables,
                             struct buffer *out);

/* These three leave out a line that they do not understand, as their tools do, and never fail. */
bool filter_npmrc(struct reader text, const struct strings *variables, struct buffer *out);
bool filter_bundler(struct reader text, const struct strings *variables, struct buffer *out);
bool filter_properties(struct reader text, const struct strings *variables, struct buffer *out);

/* These two turn a credential into an empty string, as its key can tie a scope to a registry. */
bool filter_yaml(struct reader text, const struct strings *variables, struct buffer *out);
bool filter_toml(struct reader text, const struct strings *variables, struct buffer *out);

/* This filter is for the settings of NuGet and Maven. */
bool filter_xml(struct reader text, const struct strings *variables, struct buffer *out);
