/*
 * Copies a package manager's settings without the credentials, and without comments, where people
 * keep old ones. A filter fails if it cannot tell credentials from other settings. The text must
 * hold no NUL byte.
 */
#pragma once

#include "common/buffer.h"

typedef bool filter_function(struct reader text, struct buffer *out);

/* These two leave out a line that they do not understand, as their tools do, and never fail. */
bool filter_npmrc(struct reader text, struct buffer *out);
bool filter_bundler(struct reader text, struct buffer *out);

/* These two turn a credential into an empty string, as its key can tie a scope to a registry. */
bool filter_yaml(struct reader text, struct buffer *out);
bool filter_toml(struct reader text, struct buffer *out);

/* This filter is for the settings of NuGet and Maven. */
bool filter_xml(struct reader text, struct buffer *out);
