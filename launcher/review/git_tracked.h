/*
 * Handles tracked files that the command cannot write or read. A run that has any gets the git
 * wrapper (wrapper/wrapper.h), and its review removes the marks that a killed wrapper left.
 */
#pragma once

#include "launcher/review/step.h"
#include "launcher/tools/tools.h"

/* Plans the wrapper if it is needed, and warns of hidden files that git can show. */
bool git_tracked_set_up(const struct tool_context *tools, struct error *error);

bool git_tracked_begin(const struct review_start *start, struct error *error);
bool git_tracked_finish(const struct review_end *end, struct error *error);
