/* A program of the user's that we run outside the sandbox, which the command must have no say in.
 */
#pragma once

#include "launcher/fs/grants.h"

struct program {
    const char *option;   /* that names it, for errors */
    struct strings words; /* empty if there is none */
    struct strings files; /* those among them that are files, which the command must not change */
    bool muted;           /* its stderr goes nowhere */
    char *search_path;    /* PATH without the folders that the command can write */
};

#define AUTO_PROGRAM __attribute__((cleanup(program_free)))

/* Finds an executable as a shell would. Returns NULL if there is none. */
char *program_locate(const char *search_path, const char *name);

/* Splits the text into words, and settles now which files those mean. */
bool program_prepare(const char *option, const char *text, const struct grants *grants,
                     struct program *out, struct error *error);

/* Becomes the program, in /, with only the standard streams. */
_Noreturn void program_become(const struct program *program);

/* The same, with nothing on stdin and `output` as stdout. */
_Noreturn void program_execute(const struct program *program, int output);

/* Runs it to its end. Fails unless that is a success, with at most `limit` bytes of output. */
bool program_collect(const struct program *program, size_t limit, struct buffer *output);

void program_free(struct program *program);
