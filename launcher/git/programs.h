/* Finds the programs and scripts that git's config and environment tell git to run. */
#pragma once

#include "common/memory.h"

/* The variables that hold a command for git to run. The list ends with NULL. */
extern const char *const GIT_PROGRAM_VARIABLES[];

/*
 * Adds the files that a shell command runs: each program that is named by a path, and the script
 * that follows an interpreter. A result may be relative to a working tree, or start with `~`.
 * Files that those programs read or run in turn are not found.
 */
void git_programs_of_command(const char *command, struct strings *out);

/* Does the same for an entry of git's config, if its key is one that holds a command. */
void git_programs_of_entry(const char *key, const char *value, struct strings *out);
