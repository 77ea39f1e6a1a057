/* A program of the user's that we run outside the sandbox, which the command must have no say in.
 */
#pragma once

#include "launcher/view/grants.h"

struct program {
    const char *option;   /* that names it, for errors */
    struct strings words; /* empty if there is none */
    struct strings files; /* those among them that are files, which the command must not change */
    char *search_path;    /* PATH without the folders that the command can write */
};

#define AUTO_PROGRAM __attribute__((cleanup(program_free)))

/* Finds an executable as a shell would. Returns NULL if there is none. */
char *program_locate(const char *search_path, const char *name);

/* Splits the text into words as a shell would, and settles now which files those mean. */
bool program_prepare(const char *option, const char *text, const struct grants *grants,
                     struct program *out, struct error *error);

/* Becomes the program, in /, with nothing on stdin and `output` as stdout. */
_Noreturn void program_execute(const struct program *program, int output);

void program_free(struct program *program);
