/*
 * Finds the program that a command such as `timeout 1h claude` or `npx @openai/codex` starts, so
 * that the program can choose the profile. Nothing here does I/O.
 */
#pragma once

#include "common/memory.h"

#include <limits.h>

/* A program in a command line. */
struct wrapped {
    size_t index; /* the word that names the program; its own arguments follow */
    char name[NAME_MAX + 1];
};

/* Returns the program that the command starts first. The command must not be empty. */
struct wrapped wrappers_first(const struct strings *command);

/* If `program` is a known wrapper, advances to the program that the wrapper starts. */
bool wrappers_next(const struct strings *command, struct wrapped *program);

/*
 * If `program` starts others in a way that leaves no place for more arguments, as `sh -c` does,
 * returns the names of the programs that it seems to start. The result is only good for a hint.
 */
struct strings wrappers_guess(const struct strings *command, const struct wrapped *program);
