/* A program of the user's that we run outside the sandbox, which the command must have no say in.
 */
#pragma once

#include "launcher/fs/grants.h"

struct subprocess {
    const char *option;   /* that names it, for errors */
    struct strings words; /* empty if there is none */
    struct strings files; /* those among them that are files, which the command must not change */
    bool muted;           /* its stderr goes nowhere */
    char *search_path;    /* PATH without the folders that the command can write */
};

#define AUTO_SUBPROCESS __attribute__((cleanup(subprocess_free)))

/* Finds an executable as a shell would. Returns NULL if there is none. */
char *subprocess_locate(const char *search_path, const char *name);

/* Splits the text into words, and settles now which files those mean. */
bool subprocess_prepare(const char *option, const char *text, const struct grants *grants,
                        struct subprocess *out, struct error *error);

/* Becomes the program, in /, with only the standard streams. */
_Noreturn void subprocess_exec(const struct subprocess *program);

/* The same, with nothing on stdin and `output` as stdout. */
_Noreturn void subprocess_exec_to(const struct subprocess *program, int output);

/* Runs it to its end. Fails unless that is a success, with at most `limit` bytes of output. */
bool subprocess_collect(const struct subprocess *program, size_t limit, struct buffer *output);

void subprocess_free(struct subprocess *program);
