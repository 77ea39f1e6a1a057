/* Notices changes to the few workspace files that make programs on the host run code. */
#pragma once

#include "launcher/fs/grants.h"

struct sensitive;

/* Notes how those files are now, and the `further` ones that the command could change. */
struct sensitive *sensitive_note(const struct grants *grants, const struct strings *further);

/* Lists those that have appeared or changed since, and frees the note. */
struct strings sensitive_changes(struct sensitive *before);
