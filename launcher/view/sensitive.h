/* Notices changes to the few workspace files that make programs on the host run code. */
#pragma once

#include "common/memory.h"

struct sensitive;

/* Notes how those files are now. */
struct sensitive *sensitive_note(const char *workspace);

/* Lists those that have appeared or changed since, and frees the note. */
struct strings sensitive_changes(struct sensitive *before);
